// expect: hint 6-6
void scale(int n, double a[n][n], double b[n][n])
{
  for (int j = 0; j < n; j++)
#pragma omp simd
    for (int i = 0; i < n; i++) a[i][j] = 2 * b[i][j];
}
