#include "table.h"
#include <random>
template <class T> Table<T>::Table(std::size_t rows, std::size_t cols, T lo, T hi) {
  cells.resize(rows * cols);
  std::random_device entropy;
  std::mt19937 engine(entropy());
  std::uniform_real_distribution<T> draw(lo, hi);
#pragma omp parallel for // MISTAKE
  for (std::size_t c = 0; c < cells.size(); c++) cells[c] = draw(engine); // MISTAKE
}
template class Table<double>;
