// expect: none
#include <vector>

template <class T>
void clamp_all(std::vector<T> &v, T top)
{
  const long n = v.size();
#pragma omp parallel for
  for (long k = 0; k < n; ++k)
    if (v[k] > top) v[k] = top;
}
