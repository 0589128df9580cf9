// expect: warning 9-9
#include <omp.h>
int count(int n, omp_lock_t lock)
{
  int total = 0;
#pragma omp target teams distribute parallel for map(tofrom: total, lock)
  for (int i = 0; i < n; i++) {
    omp_set_lock(&lock);
    total += i;
    omp_unset_lock(&lock);
  }
  return total;
}
