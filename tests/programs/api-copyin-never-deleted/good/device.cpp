#include "net.h"
#include <openacc.h>
void net_upload(Net& m) {
  acc_copyin(m.volt, m.n * sizeof(double));
  acc_copyin(m.leak, m.n * sizeof(double));
}
void net_unload(Net& m) {
  acc_delete(m.leak, m.n * sizeof(double));
  acc_delete(m.volt, m.n * sizeof(double));
}
double net_advance(Net& m) {
  double *v = m.volt, *g = m.leak, sum = 0;
  const int n = m.n;
#pragma acc parallel loop present(v[0:n], g[0:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    v[i] -= g[i] * v[i];
    sum += v[i];
  }
  return sum;
}
