// expect: none
#include <omp.h>

double red_sweep(int n, double *u)
{
  double change = 0.0;
  omp_lock_t guard;
  omp_init_lock(&guard);
#pragma omp parallel for
  for (int i = 1; i < n - 1; i += 2) {
    double old = u[i];
    u[i] = 0.5 * (u[i - 1] + u[i + 1]);
    omp_set_lock(&guard);
    change += u[i] - old;
    omp_unset_lock(&guard);
  }
  omp_destroy_lock(&guard);
  return change;
}
