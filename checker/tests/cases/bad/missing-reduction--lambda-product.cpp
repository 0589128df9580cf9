// expect: warning 10-12
#include <vector>

double survival(const std::vector<double> &risk)
{
  auto product = [&](int lo, int hi) {
    double p = 1.0;
#pragma omp parallel
    {
#pragma omp for
      for (int i = lo; i < hi; ++i)
        p *= 1.0 - risk[i];
    }
    return p;
  };
  return product(0, (int)risk.size());
}
