// expect: none
void mirror(int n, double *a)
{
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (i < 4) a[i + 4] = a[i];
}
