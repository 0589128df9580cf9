// expect: warning 6-11
void mirror(int n, const double *in, double *restrict tmp, double *restrict out)
{
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < n; i++)
      tmp[i] = in[i] * in[i];
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++)
      out[i] = tmp[n - 1 - i];
  }
}
