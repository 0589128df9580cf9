// expect: warning 6-11
template <typename T>
void restart_and_scale(T *p, int n, T k)
{
#pragma acc enter data copyin(p[0:n])
#pragma acc shutdown
#pragma acc init
#pragma acc parallel loop present(p[0:n])
  for (int i = 0; i < n; ++i)
    p[i] *= k;
#pragma acc exit data copyout(p[0:n])
}
template void restart_and_scale<float>(float *, int, float);
