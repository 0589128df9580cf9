// expect: error 6-11
class Ledger {
  long total_ = 0, entries_ = 0;
public:
  void post(long amount) {
    #pragma omp critical(ledger)
    {
      #pragma omp critical(audit)
      {
        ++entries_;
        #pragma omp critical(ledger)
        total_ += amount;
      }
    }
  }
};
