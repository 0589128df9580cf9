// expect: none
#include <complex.h>
#include <stdlib.h>
void clear(int n) {
  double *pairs = malloc(n * sizeof(double complex));
  double *triples = calloc(n, sizeof(double[3]));
#pragma acc parallel loop copyout(pairs[0:2*n], triples[0:3*n])
  for (int i = 0; i < 2 * n; i++) pairs[i] = triples[i] = 0;
  free(pairs), free(triples);
}
