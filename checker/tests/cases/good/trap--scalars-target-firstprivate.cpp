// expect: none
double shifted(double *x, int n, double base)
{
  double bias = base;
#pragma omp target map(tofrom: x[0:n])
  {
    bias += 1.0;
#pragma omp parallel for
    for (int i = 0; i < n; ++i)
      x[i] += bias;
  }
  return x[0] + base;
}
