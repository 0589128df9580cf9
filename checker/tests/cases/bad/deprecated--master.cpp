// expect: hint 8-8
#include <cstdio>

void announce(const char *phase)
{
#pragma omp parallel
  {
#pragma omp master
    std::printf("%s\n", phase);
  }
}
