// expect: none
#include <vector>

int main()
{
  std::vector<int> a(4096), b(4096);
#pragma omp parallel
  {
#pragma omp for
  for (int i = 0; i < 4096; ++i)
    a[i] = i;
#pragma omp for
  for (int i = 0; i < 4096; ++i)
    b[i] = 2 * a[i];
  }
  return b[0];
}
