/* What GCC's own calls leave out or blur. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 40 };
static double total;

double step, table[4];
#pragma acc declare create(step, table)
#pragma acc routine seq
__attribute__((noinline)) static double weight(int i) { return step * table[i % 4]; }
static void declared_updates(void) {
  step = 2;
  for (int i = 0; i < 4; i++) table[i] = i + 1;
#pragma acc update device(step, table)
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < N; i++) total += weight(i);
#pragma acc serial
  table[1] = 9;
  total += table[1]; // expect: stale-host-data `table[1]`
#pragma acc update self(table)
  total += table[1];
}

double factor = 1;
__attribute__((noinline)) static void scale(double *a) {
  double offsets[3] = {1, 2, 3};
#pragma acc parallel loop present(a[0:N]) firstprivate(factor, offsets) async
  for (int i = 0; i < N; i++) a[i] = factor * i + offsets[i % 3];
  *(volatile double *)offsets = 7;
#pragma acc wait
}
static void firstprivates(void) {
  double a[N];
#pragma acc data copyout(a) copyin(factor)
  {
    factor = 2;
    scale(a);
  }
  total += a[2];
}

struct point { double x, y, z; };
#pragma acc routine seq
__attribute__((noinline)) static struct point origin(int i) { return (struct point){i > N, 0, 0}; }
static void structures(void) {
  struct point *p = calloc(N, sizeof *p), *q = calloc(N, sizeof *q);
#pragma acc data create(p[0:N], q[0:N])
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) p[i] = origin(i);
#pragma acc parallel loop
    for (int i = 0; i < N; i++) q[i].x = p[i].x + 1;
#pragma acc parallel loop reduction(+ : total)
    for (int i = 0; i < N; i++) {
      struct point copy = q[i];
      total += copy.x;
      total += q[i].y; // expect: wrong-data-direction `q[0]`
    }
  }
  free(p), free(q);
}

struct vector { int n; double *values; };
static void own_deep_copy(void) {
  struct vector *v = malloc(sizeof *v);
  *v = (struct vector){N, calloc(N, sizeof(double))};
  struct vector *on_device = acc_copyin(v, sizeof *v);
  double *values = acc_copyin(v->values, N * sizeof *values);
  acc_memcpy_to_device(&on_device->values, &values, sizeof values);
#pragma acc parallel loop present(v[0:1])
  for (int i = 0; i < N; i++) v->values[i] += i;
  acc_copyout(v->values, N * sizeof *values);
  acc_delete(v, sizeof *v);
  total += v->values[3];
}

/* The last store is not aligned, so it also sets half of the second word. It comes after the watched launches. */
static void unaligned(void) {
  enum { LAUNCHES = 60, STORES = 20000 };
  static int words[4] __attribute__((aligned(16)));
#pragma acc data create(words)
  {
    for (int k = 1; k <= LAUNCHES; k++)
#pragma acc serial present(words)
      for (int i = 1; i <= STORES; i++) *(volatile int *)((char *)words + 2 * (k * i == LAUNCHES * STORES)) = i;
#pragma acc serial present(words) copy(total)
    total += ((volatile short *)words)[2];
  }
}

int main(void) {
  declared_updates(), firstprivates(), structures(), own_deep_copy(), unaligned();
  printf("%g\n", total);
}
