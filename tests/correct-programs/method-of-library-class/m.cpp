#include <vector>
struct Log { int k; void clear() { k = 0; } };
static int made;
struct Cache { void resize(int n) { made = n; } };
int main() { double a[100];
#pragma omp parallel for
  for (int i = 0; i < 100; i++) { std::vector<double> v; v.resize(10); a[i] = v[0]; }
}
