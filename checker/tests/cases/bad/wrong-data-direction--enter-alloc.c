// expect: warning 6-9
double norm2(int n)
{
  double x[1024], s = 0.0;
  for (int i = 0; i < 1024; i++) x[i] = i % n;
#pragma omp target enter data map(alloc: x)
#pragma omp target teams distribute parallel for reduction(+: s)
  for (int i = 0; i < 1024; i++)
    s += x[i] * x[i];
#pragma omp target exit data map(release: x)
  return s;
}
