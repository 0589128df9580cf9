// expect: error 5-7
template <typename T>
bool rescale(T *x, int n, T s)
{
  #pragma acc data copy(x[0:n])
  {
    if (s == T(0)) return false;
    #pragma acc parallel loop
    for (int i = 0; i < n; ++i) x[i] /= s;
  }
  return true;
}
template bool rescale(double *, int, double);
