/* flags: -fopenmp -DWIDE=2 */
/* The statement, or its end, or whether it is device code, depends on the preprocessor. */
#include <stdio.h>
int main(void) {
  int sum = 0, v[4] = {0};
  /* expect: 1 */
#pragma omp parallel for reduction(+ : sum) num_threads(2)
#if WIDE == 1
  for (int i = 0; i < 1; i++) sum += 1;
#elif WIDE == 2
  for (int i = 0; i < 2; i++) sum += 10;
  sum += 5;
#else
  for (int i = 0; i < 3; i++) sum += 100;
#endif
  /* expect: 1 */
#pragma omp parallel num_threads(2) reduction(+ : sum)
  if (sum < 0) sum = 1;
#ifdef WIDE
  else sum += __LINE__;
#endif
#ifdef ON_DEVICE
#pragma omp target teams distribute map(v)
#endif
  for (int k = 0; k < 4; k++) {
    /* expect: 4 */
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 4; i++) v[i] += k;
  }
#ifndef WIDE
#pragma omp parallel
  {
#else
  /* expect: 1 */
#pragma omp parallel num_threads(1)
  { sum += 7;
#endif
    sum += __LINE__;
  }
  printf("%d %d %d\n", sum, v[3], __LINE__);
  return 0;
}
