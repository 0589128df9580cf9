#include "shards.h"
#include <cstdio>
int main() {
  std::vector<std::vector<int>> shards(2, std::vector<int>(20000));
  for (auto& s : shards)
    for (int i = 0; i < 20000; i++) s[i] = i * 7919 % 1000;
  ShardSorter<int>::run(shards);
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 20000; i++) sum += shards[0][i];
  std::printf("%ld\n", sum);
}
