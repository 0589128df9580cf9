// expect: hint 4-8
void relu(int n, float *x)
{
#pragma omp target teams distribute simd \
        map(tofrom: x[0:n])
  for (int i = 0; i < n; i++) {
    if (x[i] < 0.0f)
      x[i] = 0.0f;
  }
}
