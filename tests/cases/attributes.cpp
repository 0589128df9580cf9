/* flags: -fopenmp -std=c++17 -Wall -Wextra -Wold-style-cast -Wshadow -Werror */
// Directives as attributes, in constructors, operators and raw strings' company.
#include <cstdio>
static const char *text = R"x(
#pragma omp parallel
{ )x";
struct Sum {
  int total = 0;
  explicit Sum(int n) : total{0} {
    int s = 0;
    /* expect: 1 */
    [[omp::directive(parallel for reduction(+ : s) num_threads(2))]] for (int i = 0; i < n; i++) s += i;
    total = s + 1'000;
  }
  int operator()(int extra) const {
    int s = total;
    /* expect: 2 */
    [[using omp: directive(parallel num_threads(2) shared(s))]] {
      /* expect: 4 */
      [[omp::directive(barrier)]];
      /* expect: 4 */
      [[omp::directive(critical)]] if constexpr (sizeof(int) > 1) s += extra; else s = 0;
    }
    return s;
  }
};
int main() {
  Sum sum(5);
  std::printf("%d %d %c\n", sum(1), sum(2), text[1]);
}
template <int A, int B> struct Slot { static int value; };
template <> int Slot<1, 2>::value = 0;
void unused() {
#pragma omp task depend(out : Slot<1, 2>::value)
  ;
}
