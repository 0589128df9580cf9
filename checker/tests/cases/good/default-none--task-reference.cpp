// expect: none
#include <vector>
void spawn(std::vector<int> &out, int seed)
{
  #pragma omp parallel
  #pragma omp single
  for (int k = 0; k < static_cast<int>(out.size()); ++k) {
    #pragma omp task default(none) firstprivate(k, seed) shared(out)
    {
      out[k] = seed + k;
    }
  }
}
