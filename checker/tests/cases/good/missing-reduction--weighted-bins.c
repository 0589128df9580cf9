// expect: none
void deposit(int n, const double *x, const double *mass, const int *order, double *cells)
{
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int cell = order[i];
    cells[cell] += mass[i];
  }
}
