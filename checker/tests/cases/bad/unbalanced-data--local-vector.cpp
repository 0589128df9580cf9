// expect: warning 9-14
#include <vector>

double ones(int n)
{
  std::vector<double> buf(n, 1.0);
  double *b = buf.data();
  double s = 0;
#pragma omp target enter data map(to: b[0:n])
#pragma omp target teams distribute parallel for reduction(+:s)
  for (int i = 0; i < n; ++i)
    s += b[i];
  return s;
}
