#include "shape.h"
#include <cstdio>
int main() {
  Shape s;
#pragma omp parallel for
  for (int e = 0; e < 1000; e++) s.prepare(e % 4);
  std::printf("%zu\n", s.ready.size());
}
