// expect: warning 13-14
#include <vector>

double probe(std::vector<double> &field, int at)
{
  double *f = field.data();
  const int n = field.size();
  double seen;
#pragma acc data copyin(f[0:n])
  {
#pragma acc parallel loop async(3)
    for (int i = 0; i < n; ++i) f[i] *= 0.5;
#pragma acc update self(f[0:n]) async(3)
    seen = f[at];
#pragma acc wait(3)
  }
  return seen;
}
