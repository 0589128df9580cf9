#include <stdio.h>
#include "cmat.h"
#define N 64
static Cplx a[N * N], b[N * N], c[N * N];
int main(void) {
  for (int i = 0; i < N * N; i++) {
    a[i] = (Cplx){1, 2};
    b[i] = (Cplx){3, -1};
  }
  product_hh(N, a, b, c);
  printf("%g %g\n", c[5].re, c[5].im);
  return 0;
}
