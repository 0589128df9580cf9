// expect: none
void run(int n, float *a)
{
#pragma acc data copy(a[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
      if (a[i] < 0) a[i] = 0;
      else a[i] *= 2;
#pragma acc set default_async(2)
  }
}
