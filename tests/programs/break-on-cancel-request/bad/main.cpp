#include "forest.h"
#include <cstdio>
int main() {
  std::vector<float> data(1000, 1.5f);
  Stopper stop;
  Forest f;
  f.grow(data, 64, &stop);
  std::printf("%g\n", f.split[3]);
}
