// expect: warning 7-12
enum { TAPS = 5 };

void fir(int n, const float *in, float *restrict out)
{
  float win[TAPS];
#pragma acc parallel loop copyin(in[0:n+TAPS]) copyout(out[0:n])
  for (int i = 0; i < n; i++) {
#pragma acc loop seq
    for (int t = 0; t < TAPS; t++)
      win[t] = in[i + t];
    out[i] = win[0] + 2 * win[1] + 3 * win[2] + 2 * win[3] + win[4];
  }
}
