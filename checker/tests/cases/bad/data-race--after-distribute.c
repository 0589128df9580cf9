// expect: warning 9-9
void reverse(int n, double *a, double *b)
{
#pragma omp target teams map(tofrom: a[0:n], b[0:n])
  {
#pragma omp distribute
    for (int i = 0; i < n; i++) a[i] = i;
#pragma omp distribute
    for (int i = 0; i < n; i++) b[i] = a[n - 1 - i];
  }
}
