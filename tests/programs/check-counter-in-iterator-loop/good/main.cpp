#include "loader.h"
#include <cstdio>
int main() {
  std::vector<Star> stars(20000);
  Loader in;
  in.starts.resize(2);
  for (int k = 0; k < 2; k++)
    for (int g = 0; g <= 1000; g++) in.starts[k].push_back(10000L * k + 10 * g);
  long n = in.label(stars);
  std::printf("%ld\n", n);
  return n != (long)stars.size();
}
