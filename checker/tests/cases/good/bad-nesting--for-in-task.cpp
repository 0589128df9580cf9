// expect: none
#include <vector>
void bump(std::vector<int> &v)
{
  #pragma omp parallel
  #pragma omp single
  #pragma omp task shared(v)
  {
    #pragma omp taskloop shared(v)
    for (std::size_t i = 0; i < v.size(); ++i)
      ++v[i];
  }
}
