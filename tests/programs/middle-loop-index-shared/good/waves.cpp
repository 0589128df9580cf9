#include "waves.h"
#include <cmath>
double Waves::insertion(const std::vector<std::vector<double>>& bodies, unsigned atoms) const {
  double energy = 0, re, phase;
  unsigned b, a;
  int w;
  const int nw = k.size();
#ifdef _OPENMP
#pragma omp parallel for default(shared) private(w, a, b, re, phase) reduction(+ : energy)
#endif
  for (w = 0; w < nw; w++) {
    re = 0;
    for (b = 0; b < bodies.size(); b++) {
      for (a = 0; a < atoms; ++a) {
        phase = k[w] * bodies[b][a];
        re += std::cos(phase);
      }
    }
    energy += gain[w] * re * re;
  }
  return energy;
}
