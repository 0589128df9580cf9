// expect: warning 10-10
#include <omp.h>
int hand_over(void)
{
  int value = 0, is_ready = 0, copy = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    value = 42;
  } else {
    copy = value;
  }
  return copy;
}
