// expect: none
#include <cstddef>

double ramp_sum(std::size_t n)
{
  double *w = new double[n]();
#pragma omp target enter data map(to: w[0:n])
  for (std::size_t i = 0; i < n; ++i)
    w[i] = 1.0 / (i + 1);
  double s = 0;
#pragma omp target teams distribute parallel for reduction(+:s) map(always, to: w[0:n])
  for (std::size_t i = 0; i < n; ++i)
    s += w[i];
#pragma omp target exit data map(delete: w[0:n])
  delete[] w;
  return s;
}
