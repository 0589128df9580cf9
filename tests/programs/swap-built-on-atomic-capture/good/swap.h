#pragma once
template <class T> inline bool swap_if(T* where, T expect, T put) {
  return __atomic_compare_exchange_n(where, &expect, put, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
