#include "sampler.h"
#include <cstdio>
int main() {
  Sampler s;
  s.nodes.assign(5000, std::vector<double>(3, 1.0));
  s.evaluate_from(0);
  std::printf("%g\n", s.values[7]);
}
