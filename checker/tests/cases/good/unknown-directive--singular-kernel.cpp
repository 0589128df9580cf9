// expect: none
namespace blas {
template <typename T>
void scal(int n, T alpha, T *x)
{
  #pragma acc kernels loop independent copy(x[0:n])
  for (int i = 0; i < n; ++i)
    x[i] *= alpha;
}
template void scal<float>(int, float, float *);
}
