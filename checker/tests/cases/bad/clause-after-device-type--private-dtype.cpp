// expect: error 7-7
template <int N>
void cube(float *x)
{
  float t;
  #pragma acc parallel copy(x[0:N])
  #pragma acc loop dtype(*) gang private(t)
  for (int i = 0; i < N; ++i) {
    t = x[i];
    x[i] = t * t * t;
  }
}
template void cube<64>(float *);
