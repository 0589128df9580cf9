// expect: warning 10-10
#include <map>
#include <vector>
struct Mesh {
  std::map<int, std::vector<int>> neighbours;
  void link(int n, int *counts)
  {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      auto &own = this->neighbours[i];
      own.push_back(i + 1);
      counts[i] = own.size();
    }
  }
};
