// expect: none
/* Adds one to every counter. */
void bump(int n, int *a)
{
#pragma omp target teams distribute parallel for \
    ompx_dyn_cgroup_mem(1024) map(tofrom: a[0:n])
  for (int i = 0; i < n; i++) {
    a[i] += 1;
  }
}
