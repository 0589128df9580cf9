// expect: error 7-10
class Tickets {
  int next_ = 0, issued_ = 0;
public:
  int take() {
    int mine;
    #pragma omp atomic capture
    {
      mine = next_;
      issued_ += 1;
    }
    return mine;
  }
};
