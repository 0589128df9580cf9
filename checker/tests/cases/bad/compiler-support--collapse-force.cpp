// expect: hint 4-4
void outer(int n, const float *x, float *m)
{
#pragma acc parallel loop collapse(force:2) copyin(x[0:n]) copyout(m[0:n*n])
  for (int i = 0; i < n; ++i) {
    const float xi = x[i];
    for (int j = 0; j < n; ++j)
      m[i * n + j] = xi * x[j];
  }
}
