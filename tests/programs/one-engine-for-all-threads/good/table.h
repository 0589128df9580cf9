#pragma once
#include <cstddef>
#include <vector>
template <class T> class Table {
public:
  Table(std::size_t rows, std::size_t cols, T lo, T hi);
  std::vector<T> cells;
};
