#pragma once
#include <algorithm>
#include <vector>
struct Stopper {
  virtual bool requested() const { return false; }
  virtual ~Stopper() = default;
};
struct Forest {
  std::vector<double> split;
  template <class T> void grow(const std::vector<T>& data, int trees, const Stopper* stop) {
    split.assign(trees, 0.0);
#pragma omp parallel for // MISTAKE
    for (int t = 0; t < trees; t++) {
      if (stop && stop->requested()) break; // MISTAKE
      std::vector<T> own(data);
      std::sort(own.begin(), own.end());
      split[t] = own[t % own.size()];
    }
  }
};
