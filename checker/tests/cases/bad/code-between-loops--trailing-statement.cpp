// expect: error 5-9
namespace la {
void identity(float *a, int n)
{
  #pragma acc parallel loop collapse(2) copyout(a[0:n*n])
  for (int r = 0; r < n; ++r) {
    for (int c = 0; c < n; ++c)
      a[r * n + c] = 0.f;
    a[r * n + r] = 1.f;
  }
}
}
