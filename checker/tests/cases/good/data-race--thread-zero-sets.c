// expect: none
#include <omp.h>
void share(double *shares)
{
  int threads;
#pragma omp parallel
  {
    int me = omp_get_thread_num();
    if (me == 0) threads = omp_get_num_threads();
#pragma omp barrier
    shares[me] = 1.0 / threads;
  }
}
