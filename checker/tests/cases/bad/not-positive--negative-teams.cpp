// expect: error 6-6
namespace gpu {
void iota(long *v, int n)
{
  #pragma omp target map(from: v[0:n])
  #pragma omp teams distribute parallel for num_teams(-1)
  for (int i = 0; i < n; ++i)
    v[i] = i;
}
}
