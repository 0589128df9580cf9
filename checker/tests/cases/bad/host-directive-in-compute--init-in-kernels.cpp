// expect: error 5-7
template <typename Real>
void warm_up(Real *x, int n)
{
  #pragma acc kernels copyout(x[0:n])
  {
    #pragma acc init
    for (int i = 0; i < n; ++i)
      x[i] = Real(0);
  }
}
template void warm_up(float *, int);
