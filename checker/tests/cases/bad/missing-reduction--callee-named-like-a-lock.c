// expect: warning 9-9
static double flock_size(int i) { return 2.0 * i; }

double birds(int n, double *sizes)
{
  double total = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    total += flock_size(i);
    sizes[i] = flock_size(i);
  }
  return total;
}
