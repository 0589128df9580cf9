#include <stdio.h>
#include "sparse.h"
#define N 20000
static int ptr[N + 1], col[2 * N], coarse[N];
static double val[2 * N], weight[N];
int main(void) {
  for (int r = 0; r < N; r++) {
    ptr[r] = 2 * r;
    col[2 * r] = r;
    val[2 * r] = 4.0;
    col[2 * r + 1] = (r + 1) % N;
    val[2 * r + 1] = -1.0;
    coarse[r] = r % 2;
  }
  ptr[N] = 2 * N;
  Sparse m = {N, ptr, col, val};
  coarse_weights(&m, coarse, weight);
  double s = 0;
  for (int r = 0; r < N; r++) s += weight[r];
  printf("%g\n", s);
  return 0;
}
