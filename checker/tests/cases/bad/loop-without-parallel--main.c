// expect: warning 8-10
#include <stdio.h>
#define N 10000
static double root[N];

int main(int argc, char **argv)
{
#pragma omp for schedule(dynamic, 64)
  for (int i = 0; i < N; i++)
    root[i] = (double)i * argc;
  printf("%s %f\n", argv[0], root[N - 1]);
  return 0;
}
