#include <omp.h>
static omp_lock_t l; static double total;
static void enter(void) { omp_set_lock(&l); }
static void leave(void) { omp_unset_lock(&l); }
static void add(double x) { enter(); total += x; leave(); }
int main(void) { omp_init_lock(&l);
#pragma omp parallel for
  for (int i = 0; i < 10; i++) add(i);
}
