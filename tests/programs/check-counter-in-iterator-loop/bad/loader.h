#pragma once
#include <vector>
struct Star { long group = -1; };
class Loader {
public:
  std::vector<std::vector<long>> starts; // per species: where each group begins
  long label(std::vector<Star>& stars) const;
};
