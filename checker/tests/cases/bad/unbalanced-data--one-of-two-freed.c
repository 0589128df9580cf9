// expect: warning 7-16
#include <stdlib.h>

void mix(int n, float *out)
{
  float *p = malloc(n * sizeof *p), *q = malloc(n * sizeof *q);
#pragma acc enter data create(p[0:n], q[0:n])
#pragma acc parallel loop present(p[0:n], q[0:n]) copyout(out[0:n])
  for (int i = 0; i < n; i++) {
    p[i] = i;
    q[i] = n - i;
    out[i] = p[i] * q[i];
  }
#pragma acc exit data delete(p[0:n])
  free(p);
  free(q);
}
