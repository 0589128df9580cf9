// expect: none
#include <stdlib.h>

float *field_new(int n)
{
  float *f = calloc(n, sizeof *f);
#pragma omp target enter data map(to: f[0:n])
  return f;
}

static void fetch(float *f, int n)
{
#pragma omp target update from(f[0:n])
}

float demo(int n)
{
  float *f = field_new(n), r;
#pragma omp target teams distribute parallel for map(to: f[0:n])
  for (int i = 0; i < n; i++) f[i] += i;
  fetch(f, n);
  r = f[n - 1];
#pragma omp target exit data map(delete: f[0:n])
  free(f);
  return r;
}
