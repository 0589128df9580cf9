// expect: none
#include <atomic>
struct Counter {
  std::atomic<long> hits;
  void count(int n, const double *a)
  {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      if (a[i] > 0) this->hits += 1;
  }
};
