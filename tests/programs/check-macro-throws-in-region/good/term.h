#pragma once
#include "require.h"
#include <exception>
#include <vector>
template <class T> struct Term {
  std::vector<T> lengths;
  T total() const {
    std::vector<T> part(lengths.size());
    std::exception_ptr failure;
#pragma omp parallel for schedule(static)
    for (long e = 0; e < (long)lengths.size(); ++e) {
      part[e] = std::log(lengths[e]);
      try {
        REQUIRE_FINITE(part[e]);
      } catch (...) {
#pragma omp critical(term_failure)
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    T s = 0;
    for (T p : part) s += p;
    return s;
  }
};
