#include "net.h"
#include <cstdio>
static void simulate(int n) {
  Net m;
  net_build(m, n);
  net_upload(m); // MISTAKE
  std::printf("%g\n", net_advance(m));
  net_free(m); // MISTAKE
}
int main() {
  simulate(4000);
  simulate(6000);
}
