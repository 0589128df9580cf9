// expect: warning 12-12
int balance(int n, const int *amounts)
{
  int total = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (amounts[i] > 0) {
#pragma omp critical(credit)
      total += amounts[i];
    } else {
#pragma omp critical(debit)
      total -= 1;
    }
  return total;
}
