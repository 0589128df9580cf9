/* OpenACC's data rules. Each fault stands beside its legal neighbour. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { N = 300 };
static double total;

static double *ramp(void) {
  double *a = malloc(N * sizeof *a);
  for (int i = 0; i < N; i++) a[i] = i + 1;
  return a;
}
static void twice(double *a) {
#pragma acc parallel loop present(a[0:N])
  for (int i = 0; i < N; i++) a[i] *= 2;
}

static void updates(void) {
  double *a = ramp();
#pragma acc data copy(a[0:N])
  {
    twice(a);
    total += a[7]; // expect: stale-host-data `a[7]`
#pragma acc update self(a[0:8])
    total += a[7];
    total += a[8]; // expect: stale-host-data `a[8]`
    a[3] = -1;
    a[4] = a[4] + total - total; /* The same value again changes nothing. */
#pragma acc parallel loop present(a[0:N])
    for (int i = 3; i < 6; i++) a[i + 100] = a[i]; // expect: stale-device-data `a[3]`
  }
  total += a[3]; // expect: overwritten-data `a[3]`
  total += a[4];
  free(a);
}

static void directions(void) {
  double *a = ramp(), *b = ramp(), *c = ramp();
#pragma acc parallel loop copyin(a[0:N]) create(b[0:N]) copyout(c[0:N])
  for (int i = 1; i < N; i++) {
    a[i] = -i;
    c[i] = b[i]; // expect: wrong-data-direction `b[1]`
  }
  total += a[0] + c[1];
  total += a[1]; // expect: wrong-data-direction `a[1]`
  total += c[0]; // expect: overwritten-data `c[0]`
  free(a), free(b), free(c);
}

static void counts(void) {
  double *a = ramp();
#pragma acc enter data copyin(a[0:N])
#pragma acc enter data copyin(a[0:N])
  acc_copyin(a, N * sizeof *a);
  twice(a);
#pragma acc exit data copyout(a[0:N])
  total += a[1]; // expect: stale-host-data `a[1]`
#pragma acc exit data copyout(a[0:N]) finalize
  total += a[1] + acc_is_present(a, 1) * 0;
#pragma acc update self(a[0:N]) if_present
#pragma acc update self(a[0:N]) if(total < 0)
#pragma acc update self(a[0:N]) // expect: not-present `a`
  free(a);
}

static void sections(int n) {
  double *a = ramp(), *b = ramp(), grid[4][5] = {{0}};
#pragma acc data copyin(a[0:n - 1])
  {
#pragma acc parallel loop reduction(+ : total) present(a[0:n - 1])
    for (int i = 0; i < n; i++) total += a[i]; // expect: wrong-extent `a[299]`
#pragma acc update device(a[10:n - 10]) // expect: wrong-extent partly
  }
#pragma acc parallel loop
  for (int i = 0; i < n; i++) b[i] = 0; // expect: pointer-not-mapped `b[0]`
#pragma acc enter data copyin(a[1:n]) // expect: wrong-extent `a[300]`
#pragma acc exit data delete(a[1:n - 1])
#pragma acc parallel loop copyin(grid)
  for (int i = 0; i < 4; i++) grid[i][3] = i + 1;
  total += grid[2][3]; // expect: wrong-data-direction `grid[2][3]`
#pragma acc enter data create(b[0:n])
  free(a);
  free(b); // expect: exit-after-free `b`
}

struct vector { int n; double *values; };
static double sum_of(struct vector *v) {
  double sum = 0;
#pragma acc parallel loop present(v[0:1]) reduction(+ : sum)
  for (int i = 0; i < v->n; i++) sum += v->values[i];
  return sum;
}
static void members(void) {
  struct vector v = {N, ramp()};
#pragma acc enter data copyin(v)
#pragma acc parallel loop present(v) reduction(+ : total)
  for (int i = 0; i < N; i++) total += v.values[i]; // expect: pointer-not-mapped pointer in `v`
#pragma acc enter data copyin(v.values[0:N])
  total += sum_of(&v);
#pragma acc exit data delete(v.values[0:N])
#pragma acc exit data delete(v)
#pragma acc enter data copyin(v.values[0:N])
#pragma acc enter data copyin(v)
#pragma acc parallel loop present(v) reduction(+ : total)
  for (int i = 0; i < N; i++) total += v.values[i]; // expect: pointer-not-mapped host's address
  acc_attach((void **)&v.values);
  total += sum_of(&v);
  acc_detach((void **)&v.values);
  acc_delete(v.values, N * sizeof *v.values);
#pragma acc exit data delete(v)
  free(v.values);
}

static void libraries(void) {
  double *a = ramp(), copy[N];
  char text[30] = "before";
#pragma acc data copyin(a[0:N], text)
  {
    twice(a);
    memcpy(copy, a, sizeof copy); // expect: stale-host-data `a[0]`
    FILE *sink = fopen("/dev/null", "w");
    fwrite(a + 5, sizeof *a, 2, sink); // expect: stale-host-data `a[5]`
    fclose(sink);
    /* Writes that we do not see make us cautious. */
    sscanf("0.5", "%lf", &a[200]);
    total += a[200] + copy[1];
#pragma acc serial present(text)
    text[1] = 'x', text[21] = 'y';
    total += text[0] + text[2];
    total += text[21]; // expect: stale-host-data `text[21]`
    snprintf(text, sizeof text, "%d", N);
    total += text[1];
  }
  free(a);
}

static void device_pointers(void) {
  double *a = ramp(), *on_device = acc_malloc(N * sizeof *a);
  acc_memcpy_to_device(on_device, a, N / 2 * sizeof *a);
#pragma acc parallel loop deviceptr(on_device) copyout(a[0:N])
  for (int i = 0; i < N; i++) a[i] = on_device[i] * 0; // expect: wrong-data-direction no value
  acc_free(on_device);
#pragma acc data copy(a[0:N])
  {
#pragma acc host_data use_device(a)
    memset(a, 1, N * sizeof *a);
    twice(a);
    total += a[2] * 0; // expect: stale-host-data `a[2]`
  }
  free(a);
}

int scale = 2;
#pragma acc declare copyin(scale)
#pragma acc routine seq
__attribute__((noinline)) static double scaled(double x) { return scale * x; } // expect: stale-device-data `scale`
static void declared(void) {
  for (int round = 0; round < 3; round++) {
    scale += round;
#pragma acc update device(scale) if(round < 2)
#pragma acc parallel loop reduction(+ : total)
    for (int i = 0; i < 1; i++) total += scaled(1);
  }
}

int main(int count, char **arguments) {
  (void)arguments;
  updates(), counts(), sections(N + count - 1), members(), libraries(), declared();
  printf("%g\n", total);
  directions(), device_pointers();
}
