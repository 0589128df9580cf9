// expect: none
void clip(int n, int kind, double limit, const double *low, const double *high, double *a)
{
  double bound;
#pragma omp parallel for private(bound)
  for (int i = 0; i < n; i++) {
    if (kind == 1) bound = low[i];
    else if (kind == 2) bound = high[i];
    a[i] = a[i] < bound ? a[i] : bound;
  }
}
