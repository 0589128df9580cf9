#include <stdlib.h>
#include "k.h"
double f[100];
int main(void) {
#pragma acc enter data create(f)
  init_on_gpu();
#pragma acc parallel loop present(f)
  for (int i = 0; i < 100; i++) f[i] += 1;
}
