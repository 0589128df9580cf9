#include "net.h"
void net_build(Net& m, int n) {
  m.n = n;
  m.volt = new double[n];
  m.leak = new double[n];
  for (int i = 0; i < n; i++) { m.volt[i] = -65; m.leak[i] = 0.1; }
}
void net_free(Net& m) {
  delete[] m.volt;
  delete[] m.leak;
}
