// expect: warning 11-13
#include <vector>

struct Tank {
  std::vector<float> level;
  void drain(int steps)
  {
    const int n = level.size();
#pragma omp parallel
    for (int s = 0; s < steps; ++s) {
#pragma omp parallel for simd
      for (int i = 0; i < n; ++i)
        level[i] *= 0.99f;
    }
  }
};
