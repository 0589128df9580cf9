// expect: none
#include <stdio.h>
#define LEN 256

int main(void)
{
  int v[LEN];
  for (int i = 0; i < LEN; i++) v[i] = i;
#pragma acc kernels copy(v)
  for (int i = 0; i < LEN; i++)
    v[i] = 3 * v[i] + 1;
  printf("%d\n", v[7]);
  return 0;
}
