// The guard's destructor gives the lock back.
#include <mutex>
std::unique_lock<std::mutex> exclusive();

double sum(int n, const double *a)
{
  double s = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    auto guard = exclusive();
    s += a[i];
  }
  return s;
}
