// expect: warning 10-13
#include <vector>

void to_shares(std::vector<double> &w)
{
  const int n = w.size();
  double total = 0.0;
#pragma omp parallel
  {
#pragma omp for reduction(+ : total) nowait
    for (int i = 0; i < n; ++i)
      total += w[i];
    const double inv = 1.0 / total;
#pragma omp for
    for (int i = 0; i < n; ++i)
      w[i] *= inv;
  }
}
