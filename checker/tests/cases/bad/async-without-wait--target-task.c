// expect: warning 8-12
#include <stdio.h>
#define N 512

int main(void)
{
  static float sq[N];
#pragma omp target teams distribute parallel for map(from: sq) nowait
  for (int i = 0; i < N; i++)
    sq[i] = (float)i * i;
  puts("launched");
  printf("%f\n", sq[N - 1]);
#pragma omp taskwait
  return 0;
}
