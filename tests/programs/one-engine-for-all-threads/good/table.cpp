#include "table.h"
#include <omp.h>
#include <random>
template <class T> Table<T>::Table(std::size_t rows, std::size_t cols, T lo, T hi) {
  cells.resize(rows * cols);
  std::random_device entropy;
  const unsigned seed = entropy();
#pragma omp parallel
  {
    std::mt19937 engine(seed + omp_get_thread_num());
    std::uniform_real_distribution<T> draw(lo, hi);
#pragma omp for
    for (std::size_t c = 0; c < cells.size(); c++) cells[c] = draw(engine);
  }
}
template class Table<double>;
