/* flags: -fopenmp -Wzero-as-null-pointer-constant -Werror */
// Digraphs, a #line that is never obeyed and one that is.
#include <cstdio>
#if 0
#line 900
#endif
int main() {
  int n = 0;
  /* expect: 1 */
%:pragma omp task shared(n)
  <% n += __LINE__; n *= 2; %>
#line 500
  /* expect: 1 */
#pragma omp taskwait
  std::printf("%d %d\n", n, __LINE__);
}
