// expect: none
namespace dsp {
void gain(float *s, int n, float db)
{
  const float g = 1.0f + db / 20.0f;
  #pragma omp parallel for firstprivate(g)
  for (int i = 0; i < n; ++i)
    s[i] *= g;
}
}
