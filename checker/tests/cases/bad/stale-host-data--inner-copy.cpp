// expect: warning 9-14
#include <vector>

float sum_squares(std::vector<float> &v)
{
  float *p = v.data();
  int n = v.size();
#pragma acc enter data copyin(p[0:n])
#pragma acc parallel loop copy(p[0:n])
  for (int i = 0; i < n; ++i)
    p[i] *= p[i];
  float s = 0;
  for (int i = 0; i < n; ++i)
    s += p[i];
#pragma acc exit data delete(p[0:n])
  return s;
}
