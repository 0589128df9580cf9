// expect: none
#include <omp.h>
int hand_over(void)
{
  int value = 0, is_ready = 0, copy = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    value = 42;
#pragma omp critical
    is_ready = 1;
  } else {
    for (int seen = 0; !seen;) {
#pragma omp critical
      seen = is_ready;
    }
    copy = value;
  }
  return copy;
}
