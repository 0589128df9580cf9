// expect: warning 7-9
#include <stdio.h>
void save(int n, double *a)
{
#pragma acc data copy(a[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) a[i] = i;
    fwrite(a, sizeof *a, n, stdout);
  }
}
