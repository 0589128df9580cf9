// expect: warning 6-6
#include <stdlib.h>
int main(int count, char **words) {
  int n = 100 * count;
  double *a = malloc(n * sizeof *a);
#pragma acc data create(a[n])
#pragma acc parallel loop
  for (int i = 0; i < n; i++) a[i] = i;
  free(a);
}
