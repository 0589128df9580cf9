// expect: none
void twice(int n, float *a)
{
#if 0
#pragma omp paralel for colapse(0)
#elif defined(USE_GPU)
#pragma omp target teams distribute parallel for map(tofrom: a[0:n])
#else
#pragma omp parallel for
#endif
  for (int i = 0; i < n; i++)
    a[i] *= 2;
}
