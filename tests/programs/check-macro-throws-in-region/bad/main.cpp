#include "term.h"
#include <cstdio>
int main() {
  Term<double> t;
  t.lengths.assign(5000, 2.0);
  t.lengths[77] = 0;
  try {
    std::printf("%g\n", t.total());
  } catch (const std::exception& e) {
    std::printf("skipped: %s\n", e.what());
  }
}
