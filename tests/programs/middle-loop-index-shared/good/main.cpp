#include "waves.h"
#include <cstdio>
int main() {
  Waves w;
  w.k.assign(4000, 0.5);
  w.gain.assign(4000, 0.01);
  std::vector<std::vector<double>> bodies(6, std::vector<double>(4, 1.0));
  std::printf("%.3f\n", w.insertion(bodies, 4));
}
