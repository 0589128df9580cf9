// expect: none
#include <cstdio>

void announce(const char *phase)
{
#pragma omp parallel
  {
#pragma omp masked
    std::printf("%s\n", phase);
  }
}
