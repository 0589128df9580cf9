// expect: warning 7-9
#include <string.h>
void restart(int n, double *a)
{
#pragma omp target data map(a[0:n])
  {
    memset(a, 0, n * sizeof *a);
#pragma omp target teams loop
    for (int i = 0; i < n; i++) a[i] += i;
  }
}
