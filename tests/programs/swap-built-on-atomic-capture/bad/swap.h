#pragma once
template <class T> inline bool swap_if(T* where, T expect, T put) {
  T seen;
#pragma omp atomic capture // MISTAKE
  { // MISTAKE
    seen = *where; // MISTAKE
    *where = (seen == expect) ? put : seen; // MISTAKE
  }
  return seen == expect;
}
