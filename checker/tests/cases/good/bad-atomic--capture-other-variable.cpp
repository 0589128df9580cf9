// expect: none
class Tickets {
  int next_ = 0, issued_ = 0;
public:
  int take() {
    int mine;
    #pragma omp atomic capture
    {
      mine = next_;
      next_ += 1;
    }
    return mine;
  }
};
