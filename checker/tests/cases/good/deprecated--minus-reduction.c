// expect: none
long remaining(long stock, int n, const int *orders)
{
  if (n <= 0)
    return stock;
#pragma omp parallel for reduction(+: stock)
  for (int i = 0; i < n; i++)
    stock -= orders[i];
  return stock;
}
