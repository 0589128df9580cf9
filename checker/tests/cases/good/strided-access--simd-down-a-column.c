// expect: none
void scale(int n, double a[n][n], double b[n][n])
{
  for (int j = 0; j < n; j++)
#pragma omp simd
    for (int i = 0; i < n; i++) a[j][i] = 2 * b[i][j];
}
