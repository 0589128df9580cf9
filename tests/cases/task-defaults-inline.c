/* flags: -fopenmp -std=c99 -pedantic-errors -Wall -Wextra -Werror */
/* Tasks under each default clause, sections in dependences, and a C99 inline function. */
#include <stdio.h>
#define SHARE_ALL default(shared)
inline void bump(int *v) {
  /* expect: 2 */
#pragma omp critical
  ++*v;
}
extern void bump(int *v);
int main(void) {
  int v[8] = {0}, next = 0, n = 0;
  /* expect: 1 */
#pragma omp parallel num_threads(2) default(none) shared(v, n, next)
  /* expect: 2 */
#pragma omp single
  {
    /* expect: 1 */
#pragma omp task SHARE_ALL
    bump(&n);
    /* expect: 1 */
#pragma omp task default(shared)
    bump(&n);
    for (int i = 0; i < 2; i++)
      /* expect: 2 */
#pragma omp task depend(out : v[4 * i : 4]) depend(in : v[next++ * 0 + 4 * i : 4]) untied
    {
      /* expect: 2 */
#pragma omp task
      v[4 * i] = i + 1;
      /* expect: 2 */
#pragma omp taskwait
    }
    /* expect: 1 */
#pragma omp taskwait
    /* expect: 1 */
#pragma omp target nowait map(v) depend(inout : v[:4])
    v[1] = 9;
  }
  printf("%d %d %d %d\n", v[1], v[4], n, next);
  return 0;
}
