// expect: none
#include <vector>
template <typename T>
void doubled(std::vector<T> &v)
{
  const long count = v.size();
  #pragma omp parallel for
  for (long i = 0; i < count; ++i)
    v[i] += v[i];
}
template void doubled(std::vector<int> &);
