#include "tables.h"
#include <omp.h>
std::vector<char> is_canonical;
static thread_local int home_group;
void pin_thread(int id) { home_group = id / 64; }
void build_tables(long size) {
  is_canonical.resize(size);
#pragma omp parallel
  {
    pin_thread(omp_get_thread_num());
#pragma omp for schedule(dynamic, 5000)
    for (long i = 0; i < size; ++i) {
      long mirror = size - 1 - i;
      is_canonical[i] = i <= mirror;
    }
  }
}
