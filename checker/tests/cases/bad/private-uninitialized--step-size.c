// expect: warning 7-9
#include <math.h>

void tabulate(int n, double lo, double hi, double *tab)
{
  double h = (hi - lo) / n, x;
#pragma omp parallel for private(x, h)
  for (int i = 0; i < n; i++) {
    x = lo + i * h;
    tab[i] = sin(x);
  }
}
