#include "exact.h"
#include <cstdio>
#include <vector>
static long long volume(const std::vector<int>& side) {
  long long sum = 0;
#pragma omp parallel for reduction(+ : sum) // MISTAKE
  for (std::size_t i = 0; i < side.size(); i++) {
    sum += checked_product(side[i], side[i]); // MISTAKE
  }
  return sum;
}
int main() {
  std::vector<int> side(5000, 7);
  side[4000] = 100000;
  long long v = 0;
  try {
    v = volume(side);
  } catch (const TooLarge&) {
    for (int s : side) v += (long long)s * s;
  }
  std::printf("%lld\n", v);
}
