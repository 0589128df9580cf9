// expect: none
void deposit(int n, const double *x, int *cell, double *density)
{
  for (int i = 0; i < n; i++) cell[i] = n - 1 - i;
#pragma omp parallel for
  for (int i = 0; i < n; i++) density[cell[i]] += x[i];
}
