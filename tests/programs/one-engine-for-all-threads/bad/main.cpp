#include "table.h"
#include <cstdio>
int main() {
  Table<double> t(200, 300, 0.0, 5.0);
  std::printf("%g\n", t.cells[0]);
}
