// expect: none
#include <map>
#include <vector>
struct Mesh {
  std::map<int, std::vector<int>> neighbours;
  void link(int n, int *counts)
  {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      const auto &own = this->neighbours[i];
      counts[i] = own.size();
    }
  }
};
