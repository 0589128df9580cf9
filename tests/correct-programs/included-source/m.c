#include "k.c"
int main() { double a[10];
#pragma omp target teams distribute parallel for map(from: a)
  for (int i = 0; i < 10; i++) a[i] = f(i);
  return a[0];
}
