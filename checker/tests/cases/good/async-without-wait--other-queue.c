// expect: none
#include <stdio.h>

void both(int n, float *restrict u, float *restrict v)
{
#pragma acc parallel loop copy(u[0:n]) async(1)
  for (int i = 0; i < n; i++) u[i] *= 2.0f;
#pragma acc parallel loop copy(v[0:n]) async(2)
  for (int i = 0; i < n; i++) v[i] += 1.0f;
#pragma acc wait(2)
  printf("%g\n", v[0]);
#pragma acc wait
}
