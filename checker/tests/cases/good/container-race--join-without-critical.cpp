// expect: none
#include <vector>
void select(int n, const double *a, std::vector<int> &found)
{
#pragma omp parallel
  {
    std::vector<int> own;
#pragma omp for nowait
    for (int i = 0; i < n; i++)
      if (a[i] > 0) own.push_back(i);
#pragma omp critical
    found.insert(found.end(), own.begin(), own.end());
  }
}
