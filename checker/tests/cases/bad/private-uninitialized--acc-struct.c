// expect: warning 7-11
typedef struct { float gain, offset; } calib;

void calibrate(int n, float *v, float g)
{
  calib c = { g, 0.5f };
#pragma acc parallel copy(v[0:n]) private(c)
  {
#pragma acc loop gang vector
    for (int i = 0; i < n; i++)
      v[i] = c.gain * v[i] + c.offset;
  }
}
