#pragma once
#include <algorithm>
#include <omp.h>
#include <vector>
template <class Key> struct ShardSorter {
  static void run(std::vector<std::vector<Key>>& shards) {
    const int count = shards.size();
    int before = omp_get_max_threads();
    omp_set_num_threads(count);
#pragma omp parallel for
    for (int s = 0; s < count; s++) std::sort(shards[s].begin(), shards[s].end());
    omp_set_num_threads(before);
  }
};
