#include "net.h"
#include <cstdio>
static void simulate(int n) {
  Net m;
  net_build(m, n);
  net_upload(m);
  std::printf("%g\n", net_advance(m));
  net_unload(m);
  net_free(m);
}
int main() {
  simulate(4000);
  simulate(6000);
}
