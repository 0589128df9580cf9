// expect: warning 6-6
void smooth(int n, float *a)
{
  int lag = 2;
#pragma omp simd safelen(8)
  for (int i = lag; i < n; i++) a[i] += a[i - lag];
}
