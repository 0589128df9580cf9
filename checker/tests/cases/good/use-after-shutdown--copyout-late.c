// expect: none
void finish(int n, double *r)
{
#pragma acc enter data copyin(r[0:n])
#pragma acc parallel loop present(r[0:n])
  for (int i = 0; i < n; i++)
    r[i] = -r[i];
#pragma acc exit data copyout(r[0:n])
#pragma acc shutdown
}
