#include <omp.h>
static int share(int n) { int t = omp_get_num_threads(); return n / t; }
struct Chunk { int k; Chunk(int n) : k(share(n)) {} };
int main() {
  int all = share(100);
#pragma omp parallel
  { Chunk c(100); }
  return all;
}
