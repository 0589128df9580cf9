#include <stdlib.h>
#include <getopt.h>
static int on_gpu = 0;
static struct option options[] = {{"gpu", 0, &on_gpu, 1}, {0, 0, 0, 0}};
static double a[100];
static void work(void) {
#pragma acc parallel loop present(a)
  for (int i = 0; i < 100; i++) a[i] = i;
}
int main(int argc, char **argv) {
  while (getopt_long(argc, argv, "", options, 0) != -1) {}
  if (on_gpu) {
#pragma acc enter data copyin(a)
  }
  work();
}
