#include "exact.h"
#include <cstdio>
#include <vector>
static long long volume(const std::vector<int>& side) {
  long long sum = 0;
  std::exception_ptr saved;
#pragma omp parallel for reduction(+ : sum)
  for (std::size_t i = 0; i < side.size(); i++) {
    try {
      sum += checked_product(side[i], side[i]);
    } catch (...) {
#pragma omp critical(save_error)
      saved = std::current_exception();
    }
  }
  if (saved) std::rethrow_exception(saved);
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
