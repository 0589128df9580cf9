// expect: warning 8-8
#include <unordered_map>
double square(int n, const double *a)
{
  std::unordered_map<int, double> squares;
  squares.reserve(n);
#pragma omp parallel for
  for (int i = 0; i < n; i++) squares[i] = a[i] * a[i];
  return squares.at(0);
}
