// expect: none
void halve(float *x, int n)
{
#pragma omp target teams distribute parallel for num_teams(8) thread_limit(64) \
    dist_schedule(static) schedule(static, 1) if(target: n > 4096) if(parallel: n > 64) \
    map(tofrom: x[0:n]) depend(inout: x[0:n]) nowait
  for (int i = 0; i < n; ++i)
    x[i] *= 0.5f;
#pragma omp taskwait
  x[0] += 1.0f;
}
