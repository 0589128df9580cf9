// expect: error 6-7
#include <vector>
template <typename T>
void doubled(std::vector<T> &v)
{
  #pragma omp parallel for
  const long count = v.size();
  for (long i = 0; i < count; ++i)
    v[i] += v[i];
}
template void doubled(std::vector<int> &);
