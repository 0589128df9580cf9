// expect: warning 4-9
void smooth(int n, double *restrict u, double *restrict w, double inflow)
{
#pragma acc data copyin(u[0:n]) copy(w[0:n])
  {
    u[0] = inflow;
#pragma acc parallel loop present(u[0:n], w[0:n])
    for (int i = 1; i < n; i++)
      w[i] = 0.5 * (u[i - 1] + u[i]);
  }
}
