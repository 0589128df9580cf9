#include "swap.h"
#include <cstdio>
#include <vector>
int main() {
  std::vector<int> owner(100, -1);
  int won = 0;
#pragma omp parallel for reduction(+ : won)
  for (int track = 0; track < 10000; track++)
    if (swap_if(&owner[track % 100], -1, track)) won++;
  std::printf("%d\n", won);
}
