// expect: none
#include <stdio.h>
#define N 512

int main(void)
{
  static float sq[N];
#pragma omp target teams distribute parallel for map(from: sq) nowait
  for (int i = 0; i < N; i++)
    sq[i] = (float)i * i;
  puts("launched");
#pragma omp taskwait
  printf("%f\n", sq[N - 1]);
  return 0;
}
