#include <stdio.h>
#include "paths.h"
#define N 10000
static float payoff[N];
int main(void) {
  price_paths(payoff, N);
  double s = 0;
  for (int p = 0; p < N; p++) s += payoff[p];
  printf("%.2f\n", s / N);
  return 0;
}
