// expect: none
template <typename Real>
void warm_up(Real *x, int n)
{
  #pragma acc init
  #pragma acc kernels copyout(x[0:n])
  {
    for (int i = 0; i < n; ++i)
      x[i] = Real(0);
  }
}
template void warm_up(float *, int);
