// expect: hint 7-9
template <int Cols>
void halve(double *m, int rows)
{
#pragma omp target teams distribute map(tofrom: m[0:rows*Cols])
  for (int r = 0; r < rows; ++r) {
#pragma omp simd
    for (int c = 0; c < Cols; ++c)
      m[r * Cols + c] *= 0.5;
  }
}
