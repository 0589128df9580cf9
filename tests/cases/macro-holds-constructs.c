/* flags: -fopenmp -std=c99 -pedantic-errors -Wall -Wextra -Werror */
/* Whole constructs inside macros, one of which is used in device code too. */
#include <stdio.h>
#define FILL(v, n) do { \
    int count = (n); \
    _Pragma("omp parallel for \
             num_threads(2)") \
    for (int i = 0; i < count; i++) (v)[i] += i; \
    (v)[0] += __LINE__; \
  } while (0)
#define TWICE_THEN_FILL(v) { (v)[1] *= 2; FILL(v, 4); }
#ifdef SERIAL
#define TEAM
#else
#define TEAM _Pragma("omp parallel num_threads(2) reduction(+:n)")
#endif
#define EACH(i, n) for (int i = 0; i < (n); i++)
int main(void) {
  int a[4] = {0}, n = 0;
  for (int k = 0; k < 3; k++)
    if (k)
      /* expect: 2 */
      FILL(a, 4);
    else
      /* expect: 1 */
      TWICE_THEN_FILL(a)
  /* expect: 1 */
#pragma omp target map(a)
  {
    /* expect: 0 */
    FILL(a, 2);
  }
  /* expect: 1 */
  TEAM n++;
  /* expect: 1 */
#pragma omp parallel for num_threads(2)
  EACH(j, 4) a[j] += 1;
  printf("%d %d %d %d %d\n", a[0], a[1], a[3], n, __LINE__);
  return 0;
}
