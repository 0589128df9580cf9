#pragma once
#include <vector>
class Waves {
public:
  std::vector<double> k, gain;
  double insertion(const std::vector<std::vector<double>>& bodies, unsigned atoms) const;
};
