struct Base { virtual void prepare(double *a, int n) {} 
  void run(double *a, int n) { prepare(a, n);
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] = i;
 } };
struct Gpu : Base { void prepare(double *a, int n) override {
#pragma acc enter data copyin(a[0:n])
} };
int main() { Gpu g; double *a = new double[100](); g.run(a, 100); }
