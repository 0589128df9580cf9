// expect: none
// In C++, `and` is another spelling of `&&`.
bool all_set(const bool *flags, int n) {
  bool all = true;
#pragma omp parallel for reduction(and: all)
  for (int i = 0; i < n; i++)
    all = all and flags[i];
  return all;
}
