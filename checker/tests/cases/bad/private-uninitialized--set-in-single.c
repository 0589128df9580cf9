// expect: warning 10-10
void shift(int n, double *a, const double *b)
{
  double offset;
#pragma omp parallel private(offset)
  {
#pragma omp single
    offset = b[0];
#pragma omp for
    for (int i = 0; i < n; i++) a[i] += offset;
  }
}
