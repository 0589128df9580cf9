#include "calib.h"
#include <cstdio>
int main() {
  Calibration cal;
  cal.add(1, 2);
  cal.add(3, 6);
  std::vector<double> centre(2000);
#pragma omp parallel for
  for (int run = 0; run < 2000; run++) {
    Extractor ex;
    centre[run] = ex.window(run, cal);
  }
  std::printf("%g\n", centre[10]);
}
