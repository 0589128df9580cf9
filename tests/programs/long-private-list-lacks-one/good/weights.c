#include <omp.h>
#include "sparse.h"
static void my_share(int *lo, int *hi, int n) {
  int t = omp_get_thread_num(), nt = omp_get_num_threads();
  *lo = (int)((long)n * t / nt);
  *hi = (int)((long)n * (t + 1) / nt);
}
void coarse_weights(const Sparse *m, const int *is_coarse, double *weight) {
  const int *ptr = m->ptr, *col = m->col;
  const double *val = m->val;
  int r, e, lo, hi, other;
  double pivot, total;
#pragma omp parallel private(r, e, lo, hi, pivot, total, other)
  {
    my_share(&lo, &hi, m->rows);
    for (r = lo; r < hi; r++) {
      pivot = val[ptr[r]];
      total = 0.0;
      for (e = ptr[r] + 1; e < ptr[r + 1]; e++) {
        other = col[e];
        if (is_coarse[other]) total += val[e];
      }
      weight[r] = -total / pivot;
    }
  }
}
