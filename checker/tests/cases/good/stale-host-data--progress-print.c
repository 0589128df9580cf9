// expect: none
#include <stdio.h>

void decay(int n, int steps, double *c)
{
#pragma omp target data map(tofrom: c[0:n])
  for (int s = 0; s < steps; s++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
      c[i] *= 0.9;
    if (s % 100 == 0) {
#pragma omp target update from(c[0:1])
      printf("%d %g\n", s, c[0]);
    }
  }
}
