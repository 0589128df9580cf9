// expect: warning 4-7
void shift(int n, double *a)
{
#pragma omp parallel for
  for (int i = 0; i < n - 1; i++) {
    if (a[i] < 0) continue;
    a[i + 1] = a[i];
  }
}
