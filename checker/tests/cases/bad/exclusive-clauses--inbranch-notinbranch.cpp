// expect: error 3-3
namespace shading {
#pragma omp declare simd uniform(lo, hi) notinbranch inbranch
float clampf(float x, float lo, float hi)
{
  if (x < lo)
    return lo;
  return x > hi ? hi : x;
}
} // namespace shading
