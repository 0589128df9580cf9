// expect: none
// The inner bounds depend on `row`, so no two iterations share a `k`.
void twice(const double *in) {
  double out[256];
#pragma omp parallel for collapse(2)
  for (int row = 0; row < 16; row++)
    for (int k = 16 * row; k < 16 * row + 16; k++)
      out[k] = 2 * in[k];
}
