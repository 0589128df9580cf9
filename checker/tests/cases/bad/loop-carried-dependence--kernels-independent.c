// expect: warning 9-11
#define N 2048
static float y[N];

void echo(float decay)
{
#pragma acc kernels copy(y)
  {
#pragma acc loop independent
    for (int t = 4; t < N; ++t)
      y[t] += decay * y[t - 4];
  }
}
