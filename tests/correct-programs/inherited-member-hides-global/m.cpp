#include "g.h"
void Solver::go(int n) {
#pragma acc parallel loop deviceptr(buf)
  for (int i = 0; i < n; i++) buf[i] = 0;
}
