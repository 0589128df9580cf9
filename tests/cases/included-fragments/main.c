/* flags: -fopenmp */
/* Statements, a directive macro and a device declaration all come from other files. */
#include "outer.h"
#include <stdio.h>
int on_device(int n) {
  int s = 0;
  /* expect: 0 */
#pragma omp parallel for reduction(+ : s)
  for (int i = 0; i < n; i++) s += i;
  return s;
}
int main(void) {
  int sum = 0;
#include "loop.inc"
#include "loop.inc"
  /* expect: 1 */
  OMP(parallel num_threads(2) reduction(+ : sum)) sum++;
  /* expect: 1 */
  OMP(target map(sum)) sum += on_device(3);
  printf("%d %s\n", sum, where());
  return 0;
}
