// expect: warning 8-8
void deposit(int n, const double *x, const double *mass, const int *order, double *cells)
{
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int cell = (int)(x[i] * 16);
    if (cell > 15) cell = 15;
    cells[cell] += mass[i];
  }
}
