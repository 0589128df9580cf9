// expect: none
double total(const int *key, const double *weight)
{
  double sums[1000] = {0};
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) sums[key[i]] += weight[i];
  return sums[0];
}
