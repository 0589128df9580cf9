#include <stdlib.h>
#include "paths.h"
static float shock(void) {
  return (float)rand() / (float)RAND_MAX - 0.5f; // MISTAKE
}
static float walk(float spot) {
  for (int t = 0; t < 100; t++) spot *= 1.0f + 0.02f * shock(); // MISTAKE
  return spot;
}
void price_paths(float *payoff, int n) {
#pragma omp parallel for // MISTAKE
  for (int p = 0; p < n; p++) {
    float last = walk(30.0f); // MISTAKE
    payoff[p] = last < 35.0f ? 35.0f - last : 0.0f;
  }
}
