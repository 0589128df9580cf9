// expect: none
namespace la {
void negate(int n, const double *X, double *Y)
{
  #pragma acc parallel loop copyin(X[0:n]) copyout(Y[0:n])
  for (int i = 0; i < n; ++i) {
    Y[i] = -X[i];
  }
}
}
