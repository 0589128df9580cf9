// expect: none
#include <stdlib.h>
int main(int count, char **words) {
  int n = 100 * count;
  double *a = malloc((n + 1) * sizeof *a);
#pragma acc serial copyout(a[n])
  a[n] = 1;
  free(a);
}
