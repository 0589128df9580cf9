// expect: none
void transpose(int n, const float *a, float *restrict b)
{
  float t;
#pragma omp parallel for default(private) shared(n, a, b)
#pragma omp tile sizes(8, 8)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      t = a[i * n + j];
      b[j * n + i] = t;
    }
}
