/* flags: -fopenmp */
// Functions that are device code only because a target region reaches them.
#include <cstdio>
template <class T> T inner(const T *v, int n) {
  T s = 0;
  /* expect: 0 */
#pragma omp parallel for reduction(+ : s)
  for (int i = 0; i < n; i++) s += v[i];
  return s;
}
#define THROUGH_MACRO(v) inner(v, 4)
static int middle(const int *v) { return THROUGH_MACRO(v); }
static int host_only(const int *v) {
  int s = 0;
  /* expect: 1 */
#pragma omp parallel for reduction(+ : s) num_threads(2)
  for (int i = 0; i < 4; i++) s += v[i];
  return s;
}
template <class F> void offload(F body) {
  /* expect: 1 */
#pragma omp target
  body();
}
int main() {
  int v[4] = {1, 2, 3, 4}, total = 0;
  /* expect: 1 */
#pragma omp target map(to : v) map(tofrom : total)
  total = middle(v); // not host_only(v)
  offload([] {
    /* expect: 0 */
#pragma omp parallel
    ;
  });
  std::printf("%d %d\n", total, host_only(v));
}
