// expect: hint 6-6
long remaining(long stock, int n, const int *orders)
{
  if (n <= 0)
    return stock;
#pragma omp parallel for reduction(-: stock)
  for (int i = 0; i < n; i++)
    stock -= orders[i];
  return stock;
}
