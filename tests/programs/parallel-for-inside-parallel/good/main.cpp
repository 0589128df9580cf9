#include "tables.h"
#include <cstdio>
int main() {
  build_tables(400000);
  std::printf("%d %d\n", is_canonical.front(), is_canonical.back());
}
