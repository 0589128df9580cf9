// expect: none
#include <stdio.h>
void save(int n, double *a)
{
#pragma acc data copy(a[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) a[i] = i;
#pragma acc update self(a[0:n])
    fwrite(a, sizeof *a, n, stdout);
  }
}
