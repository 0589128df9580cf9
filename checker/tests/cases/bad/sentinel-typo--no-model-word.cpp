// expect: warning 8-8
#include <vector>

template <class T>
void clamp_all(std::vector<T> &v, T top)
{
  const long n = v.size();
#pragma parallel for
  for (long k = 0; k < n; ++k)
    if (v[k] > top) v[k] = top;
}
