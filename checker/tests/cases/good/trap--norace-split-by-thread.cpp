// expect: none
#include <omp.h>
#include <vector>

void square(std::vector<double> &v)
{
  const long n = v.size();
  long lo, hi;
#pragma omp parallel private(lo, hi)
  {
    lo = n * omp_get_thread_num() / omp_get_num_threads();
    hi = n * (omp_get_thread_num() + 1) / omp_get_num_threads();
    for (long i = lo; i < hi; ++i)
      v[i] *= v[i];
  }
}
