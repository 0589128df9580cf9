#include <vendor/pool.h>
struct Log { int k; void add(double *p, int n) { k += n; } };
int main() { vendor::Pool pool; double *a = new double[100]();
  pool.add(a, 100);
#pragma acc parallel loop present(a[0:100])
  for (int i = 0; i < 100; i++) a[i] = i;
}
