// expect: none
void clear(int n, double *a, double *rows)
{
  [[omp::directive(parallel)]]
  {
#pragma omp for collapse(2)
    for (int i = 0; i != n; ++i) {
      const int base = i * n;
      for (int j = 0; j != n; ++j)
        a[base + j] = 0.0;
    }
#pragma omp masked filter(0)
    rows[0] = n;
  }
}
