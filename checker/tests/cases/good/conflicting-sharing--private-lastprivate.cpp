// expect: none
template <class T>
T last_square(const T *v, T *sq, int n)
{
  T cur = T();
  #pragma omp parallel for firstprivate(cur) lastprivate(cur)
  for (int i = 0; i < n; ++i) {
    cur = v[i] * v[i];
    sq[i] = cur;
  }
  return cur;
}
template int last_square(const int *, int *, int);
