#include <stdlib.h>
int n;
static void add_ghosts(void) { n += 2; }
static void strip_ghosts(void) { n -= 2; }
int main(int argc, char **argv) {
  n = atoi(argv[1]);
  add_ghosts();
  double *a = calloc(n, sizeof(double));
  strip_ghosts();
#pragma acc parallel loop copy(a[0:n+2])
  for (int i = 0; i < n + 2; i++) a[i] = i;
}
