#pragma once
#include "require.h"
#include <exception>
#include <vector>
template <class T> struct Term {
  std::vector<T> lengths;
  T total() const {
    std::vector<T> part(lengths.size());
#pragma omp parallel for schedule(static) // MISTAKE
    for (long e = 0; e < (long)lengths.size(); ++e) {
      part[e] = std::log(lengths[e]);
      REQUIRE_FINITE(part[e]); // MISTAKE
    }
    T s = 0;
    for (T p : part) s += p;
    return s;
  }
};
