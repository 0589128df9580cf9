// expect: none
#include <algorithm>
#include <vector>

template <typename Real>
Real peak(const std::vector<Real> &v)
{
  const Real *p = v.data();
  const int n = static_cast<int>(v.size());
  Real top = 0;
#pragma acc parallel loop copyin(p[0:n]) reduction(max:top)
  for (int i = 0; i < n; ++i)
    top = std::max(top, p[i]);
  return top;
}
