// expect: none
#include <string.h>
void restart(int n, double *a)
{
#pragma omp target data map(a[0:n])
  {
    memset(a, 0, n * sizeof *a);
#pragma omp target update to(a[0:n])
#pragma omp target teams loop
    for (int i = 0; i < n; i++) a[i] += i;
  }
}
