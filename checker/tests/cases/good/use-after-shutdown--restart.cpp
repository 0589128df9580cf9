// expect: none
template <typename T>
void restart_and_scale(T *p, int n, T k)
{
#pragma acc shutdown
#pragma acc init
#pragma acc enter data copyin(p[0:n])
#pragma acc parallel loop present(p[0:n])
  for (int i = 0; i < n; ++i)
    p[i] *= k;
#pragma acc exit data copyout(p[0:n])
}
template void restart_and_scale<float>(float *, int, float);
