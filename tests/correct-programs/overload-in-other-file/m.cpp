void put(double *a, int n);
void put(int *a, int n) { a[0] = n; }
int main() { double *a = new double[100](); put(a, 100);
#pragma acc parallel loop present(a[0:100])
  for (int i = 0; i < 100; i++) a[i] = i;
}
