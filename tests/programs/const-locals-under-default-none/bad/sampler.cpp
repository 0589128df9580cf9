#include "sampler.h"
void Sampler::evaluate_from(std::size_t done) {
  const std::vector<std::vector<double>>& pts = nodes;
  const std::size_t dims = pts.front().size();
  const std::size_t count = pts.size();
  std::vector<double>& out = values;
  out.resize(count);
#pragma omp parallel shared(out, done, pts) default(none) // MISTAKE
  {
    std::vector<double> p(dims); // MISTAKE
#pragma omp for // MISTAKE
    for (std::size_t i = done; i < count; i++) { // MISTAKE
      double s = 0;
      for (std::size_t t = 0; t < dims; t++) p[t] = pts[i][t] - 0.5; // MISTAKE
      for (double c : p) s += c * c;
      out[i] = s;
    }
  }
}
