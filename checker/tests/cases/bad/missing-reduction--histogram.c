// expect: warning 4-7
void count(int n, const double *x, int *bins)
{
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int bin = (int)(10 * x[i]);
    bins[bin]++;
  }
}
