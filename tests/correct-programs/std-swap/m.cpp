#include <utility>
#include <cstdio>
static void step(double *a, double *b, int n) {
#pragma acc parallel loop present(a[0:n], b[0:n])
  for (int i = 0; i < n; i++) b[i] = a[i] + 1;
}
int main() {
  int n = 100;
  double *a = new double[n](), *b = new double[n];
#pragma acc enter data copyin(a[0:n]) create(b[0:n])
  for (int t = 0; t < 9; t++) { step(a, b, n); std::swap(a, b); }
#pragma acc exit data copyout(a[0:n]) delete(b[0:n])
  printf("%f", a[0]);
}
