// expect: warning 10-10
double rows(int n, const double *a, double *b)
{
  double sum = 0;
#pragma omp parallel for private(sum)
  for (int i = 0; i < n; i++) {
    sum = a[2 * i] + a[2 * i + 1];
    b[i] = sum;
  }
  return sum;
}
