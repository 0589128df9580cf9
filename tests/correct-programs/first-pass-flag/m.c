#include <stdlib.h>
#include <stdio.h>
static void out(double *a, int n) { printf("%f", a[0]); }
int main(void) {
  int n = 100; double *a = calloc(n, sizeof(double));
#pragma acc enter data copyin(a[0:n])
  for (int t = 0; t < 100; t++) {
#pragma acc parallel loop present(a[0:n])
    for (int i = 0; i < n; i++) a[i] += 1;
    if (t % 10 == 0) {
#pragma acc update self(a[0:n])
    }
    if (t % 10 == 0) out(a, n);
  }
}
