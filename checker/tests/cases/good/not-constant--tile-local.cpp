// expect: none
void transpose(int n, const float *a, float *b)
{
  constexpr int edge = 16;
  #pragma acc parallel loop tile(edge, edge) copyin(a[0:n*n]) copyout(b[0:n*n])
  for (int r = 0; r < n; ++r) {
    for (int c = 0; c < n; ++c) {
      b[c * n + r] = a[r * n + c];
    }
  }
}
