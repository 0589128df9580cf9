#include <stdio.h>
#include "orbit.h"
static void record(int n, const double *restrict x, double *restrict out) {
  DEVICE_LOOP // MISTAKE
  for (int i = 0; i < n; i++) {
    out[i] = to_centre(x[i]); // MISTAKE
  }
}
int main(void) {
  static double x[8000], out[8000];
  for (int i = 0; i < 8000; i++) x[i] = i;
#pragma acc data copyin(x) copyout(out)
  record(8000, x, out);
  printf("%g\n", out[100]);
  return 0;
}
