#include "cmat.h"
void product_hh(int n, const Cplx *a, const Cplx *b, Cplx *c) {
  int r, s, t;
  Cplx run;
#pragma omp parallel for shared(a, b, c) private(r, s, t) // MISTAKE
  for (r = 0; r < n; r++) {
    for (s = 0; s < n; s++) {
      run.re = 0; // MISTAKE
      run.im = 0; // MISTAKE
      for (t = 0; t < n; t++) {
        run.re += a[t * n + r].re * b[s * n + t].re - a[t * n + r].im * b[s * n + t].im; // MISTAKE
        run.im -= a[t * n + r].re * b[s * n + t].im + a[t * n + r].im * b[s * n + t].re; // MISTAKE
      }
      c[r * n + s] = run; // MISTAKE
    }
  }
}
