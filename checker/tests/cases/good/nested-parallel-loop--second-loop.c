// expect: none
void two_steps(int n, double *a, double *b)
{
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < n; i++)
      a[i] *= 2.0;
#pragma omp for
    for (int i = 0; i < n; i++)
      b[i] += a[i];
  }
}
