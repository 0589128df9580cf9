// expect: none
void rank_one(int n, const double *x, double *restrict m)
{
#pragma acc parallel loop collapse(force:2) copyin(readonly: x[0:n]) copyout(zero: m[0:n*n])
  for (int i = 0; i < n; i++) {
    double xi = x[i];
    for (int j = 0; j < n; j++)
      m[i * n + j] += xi * x[j];
  }
}
