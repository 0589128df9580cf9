// expect: none
#include <vector>

static void row_pass(std::vector<double> &row)
{
#pragma omp for nowait
  for (std::size_t j = 0; j < row.size(); ++j) row[j] += 1.0;
#pragma omp barrier
}

void all_rows(std::vector<std::vector<double>> &m)
{
#pragma omp parallel for num_threads(2)
  for (std::size_t i = 0; i < m.size(); ++i) {
#pragma omp parallel num_threads(4)
    {
      row_pass(m[i]);
#pragma omp barrier
#pragma omp single
      m[i].push_back(0.0);
    }
  }
}
