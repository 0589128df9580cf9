struct Mirror {
  Mirror(double *q, int m) {
#pragma acc enter data copyin(q[0:m])
  }
};
static void scale(double *a, int n) {
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2;
}
int main() {
  double *c = new double[100]();
  Mirror *k = new Mirror(c, 100); scale(c, 100);
}
