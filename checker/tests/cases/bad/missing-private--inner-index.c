// expect: warning 7-10
#define IDX(r, c) ((r) * cols + (c))

void add_bias(int rows, int cols, float *m, const float *bias)
{
  int r, c;
#pragma omp parallel for
  for (r = 0; r < rows; r++) {
    for (c = 0; c < cols; c++)
      m[IDX(r, c)] += bias[c];
  }
}
