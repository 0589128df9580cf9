// expect: none
#include <vector>

template <typename T>
void axpy(T a, const std::vector<T> &xs, std::vector<T> &ys)
{
  const T *x = xs.data();
  T *y = ys.data();
  const int n = xs.size();
#pragma omp target teams distribute parallel for \
    map(to: x[0:n]) map(tofrom: y[0:n])
  for (int i = 0; i < n; ++i)
    y[i] += a * x[i];
}
