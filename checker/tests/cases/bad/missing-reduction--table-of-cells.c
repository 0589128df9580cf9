// expect: warning 6-6
void deposit(int n, const double *x, int *cell, double *density)
{
  for (int i = 0; i < n; i++) cell[i] = x[i] * 16;
#pragma omp parallel for
  for (int i = 0; i < n; i++) density[cell[i]] += x[i];
}
