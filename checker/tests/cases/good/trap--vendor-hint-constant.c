// expect: none
// A vendor's omp.h declares more hints than the specification lists.
#include <omp.h>
void add(double *total, double x) {
#pragma omp atomic hint(kmp_lock_hint_hle)
  *total += x;
}
