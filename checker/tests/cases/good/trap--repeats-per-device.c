// expect: none
void scale(int n, float *a, const float *b, const float *c)
{
#pragma acc parallel loop copy(a[0:n]) copyin(b[0:n]) copyin(c[0:n]) vector_length(64) \
    device_type(nvidia) vector_length(256) num_gangs(80) \
    device_type(radeon) vector_length(128) num_gangs(60)
  for (int i = 0; i < n; i++) {
    a[i] += b[i] * c[i];
  }
}
