#include "backend.h"
#include <cstdio>
int main() {
  backend_start(); // MISTAKE
  double s = 0;
#pragma omp parallel for reduction(+ : s)
  for (int i = 0; i < 10000; i++) s += backend_multiply(i, 2);
  backend_stop();
  std::printf("%g\n", s);
}
