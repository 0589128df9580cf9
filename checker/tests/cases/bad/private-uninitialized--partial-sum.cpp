// expect: warning 7-11
#include <vector>

long total(const std::vector<int> &v)
{
  long all = 0, mine = 0;
#pragma omp parallel private(mine)
  {
#pragma omp for nowait
    for (std::size_t i = 0; i < v.size(); ++i)
      mine += v[i];
#pragma omp atomic
    all += mine;
  }
  return all;
}
