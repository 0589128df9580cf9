#include <stdlib.h>
#include "paths.h"
static float shock(unsigned *state) {
  return (float)rand_r(state) / (float)RAND_MAX - 0.5f;
}
static float walk(float spot, unsigned *state) {
  for (int t = 0; t < 100; t++) spot *= 1.0f + 0.02f * shock(state);
  return spot;
}
void price_paths(float *payoff, int n) {
#pragma omp parallel for
  for (int p = 0; p < n; p++) {
    unsigned state = 2654435761u * (unsigned)(p + 1);
    float last = walk(30.0f, &state);
    payoff[p] = last < 35.0f ? 35.0f - last : 0.0f;
  }
}
