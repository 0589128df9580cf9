// expect: none
#include <vector>

void shrink(std::vector<float> &weights, int epochs)
{
  float *w = weights.data();
  const int n = weights.size();
#pragma omp target data map(tofrom: w[0:n])
  for (int e = 0; e < epochs; ++e) {
#pragma omp target teams distribute parallel for map(tofrom: w[0:n])
    for (int i = 0; i < n; ++i)
      w[i] *= 0.999f;
  }
}
