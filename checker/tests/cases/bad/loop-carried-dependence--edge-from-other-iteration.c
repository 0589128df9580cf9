// expect: warning 7-7
void fill(int n, double *a)
{
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    a[i] = i;
    if (i == n - 2) a[n - 1] = 0;
  }
}
