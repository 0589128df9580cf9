#include "loader.h"
long Loader::label(std::vector<Star>& stars) const {
  long labelled = 0;
  for (std::size_t kind = 0; kind < starts.size(); kind++) {
    const std::vector<long>& at = starts[kind];
    auto base = stars.begin();
#pragma omp parallel for default(shared) // MISTAKE
    for (std::size_t g = 0; g < at.size() - 1; g++) {
      auto first = base + at[g];
      auto last = base + at[g + 1];
      for (auto it = first; it != last; ++it) {
        it->group = g;
        labelled++; // MISTAKE
      }
    }
  }
  return labelled;
}
