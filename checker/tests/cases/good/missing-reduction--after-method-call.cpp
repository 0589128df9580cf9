// expect: none
#include "model.h"
double energy(int n, Model &model, Mutex &mutex)
{
  double sum = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double own = model.energy(i);
    std::scoped_lock held{mutex};
    sum += own;
  }
  return sum;
}
