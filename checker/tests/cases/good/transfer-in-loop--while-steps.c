// expect: none
void evolve(int n, double *u, double t_end)
{
  double t = 0.0;
#pragma acc data copy(u[0:n])
  while (t < t_end) {
#pragma acc parallel loop present(u[0:n])
    for (int i = 0; i < n; i++)
      u[i] -= 0.01 * u[i];
    t += 0.01;
  }
}
