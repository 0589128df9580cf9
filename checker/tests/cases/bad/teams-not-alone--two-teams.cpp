// expect: error 4-8
template <class T> void init_pair(T *p, T *q, int n)
{
  #pragma omp target map(from: p[0:n], q[0:n])
  {
    #pragma omp teams distribute
    for (int i = 0; i < n; ++i) p[i] = T(1);
    #pragma omp teams distribute
    for (int i = 0; i < n; ++i) q[i] = T(2);
  }
}
template void init_pair(float *, float *, int);
