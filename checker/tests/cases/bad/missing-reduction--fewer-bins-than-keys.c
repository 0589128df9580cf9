// expect: warning 6-6
double total(const int *key, const double *weight)
{
  double sums[16] = {0};
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) sums[key[i]] += weight[i];
  return sums[0];
}
