#include <mutex>
#include <omp.h>

std::mutex mutex;
omp_lock_t lock;
double total;

struct Guard {
  Guard() { omp_set_lock(&lock); }
  ~Guard() { omp_unset_lock(&lock); }
};

void add(double x) {
  Guard held;
  total += x;
}

double sum(const double *a, int n) {
  double s = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    std::unique_lock<std::mutex> held;
    held = std::unique_lock<std::mutex>(mutex);
    s += a[i];
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    Guard held;
    s += a[i];
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) add(a[i]);
  return s;
}
