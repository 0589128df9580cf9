// Neither a lock's wrapper nor a function from another file needs to say in its name what it does.
#include <omp.h>
static omp_lock_t guard;
static void take(void) { omp_set_lock(&guard); }
static void enter(void) { take(); }
static void leave(void) { omp_unset_lock(&guard); }
void begin_update(void);
void end_update(void);
void spin_until_free(volatile int *busy);

double sums(int n, const double *a)
{
  double s = 0, t = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    enter();
    s += a[i];
    leave();
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    begin_update();
    t += a[i];
    end_update();
  }
  volatile int busy = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    spin_until_free((volatile int *)&busy);
    t += a[i];
#pragma omp atomic write seq_cst
    busy = 0;
  }
  return s + t;
}
