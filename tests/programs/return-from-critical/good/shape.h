#pragma once
#include <vector>
class Shape {
public:
  void prepare(int order) const;
  mutable std::vector<int> ready;
};
