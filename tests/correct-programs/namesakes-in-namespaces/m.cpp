#include "g.h"
namespace run {
void go(double *a, int n) {
#pragma omp parallel for num_threads(count)
  for (int i = 0; i < n; i++) a[i] = 0;
}
}
