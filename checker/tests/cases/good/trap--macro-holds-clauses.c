// expect: none
#define DEPTH (1 + 1)
#define SHARING private(t) reduction(+ : total)

double frobenius(int n, double m[n][n])
{
  double t, total = 0.0;
#pragma omp parallel for collapse(DEPTH) SHARING
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      t = m[i][j];
      total += t * t;
    }
  return total;
}
