// expect: none
namespace stats {
double attenuation(const double *f, int n)
{
  double g = 1.0;
  #pragma acc parallel loop copyin(f[0:n]) reduction(*:g)
  for (int i = 0; i < n; ++i)
    g *= 1.0 / f[i];
  return g;
}
}
