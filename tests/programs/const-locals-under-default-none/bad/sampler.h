#pragma once
#include <cstddef>
#include <vector>
class Sampler {
public:
  std::vector<std::vector<double>> nodes;
  std::vector<double> values;
  void evaluate_from(std::size_t done);
};
