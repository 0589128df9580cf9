// expect: warning 11-15
#include <vector>

class Signal {
  std::vector<double> s_;
public:
  void reverse()
  {
    const int n = s_.size();
    double held;
#pragma omp parallel for
    for (int i = 0; i < n / 2; ++i) {
      held = s_[i];
      s_[i] = s_[n - 1 - i];
      s_[n - 1 - i] = held;
    }
  }
};
