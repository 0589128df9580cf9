// expect: hint 4-4
void zero_on(int dev, int n, float *a)
{
#pragma acc set device_num(dev)
  if (n == 0)
    return;
#pragma acc parallel loop copyout(a[0:n])
  for (int i = 0; i < n; i++)
    a[i] = 0.0f;
}
