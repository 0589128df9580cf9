#include <cstdio>
#include <omp.h>
int main() {
  const long n = 100000;
  const int rounds = 10;
  double* x = new double[n];
  double* y = new double[n];
  for (long i = 0; i < n; i++) { x[i] = 0; y[i] = 2; }
  double seconds = 0;
#pragma omp target data map(tofrom : x[0:n]) map(to : y[0:n]) map(from : seconds) // MISTAKE
  {
    for (int r = 0; r <= rounds; r++) {
      if (r == 1) seconds = omp_get_wtime(); // MISTAKE
#pragma omp target teams distribute parallel for simd
      for (long i = 0; i < n; i++) x[i] += 3 * y[i];
    }
    seconds = omp_get_wtime() - seconds; // MISTAKE
  } // MISTAKE
  std::printf("%g in %g s\n", x[0], seconds); // MISTAKE
  delete[] x;
  delete[] y;
}
