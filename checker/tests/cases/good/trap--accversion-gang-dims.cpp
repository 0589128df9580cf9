// expect: none
void fill(float *m, int n)
{
#pragma acc parallel num_gangs(8, 16) copyout(m[0:n*n])
#pragma acc loop gang(dim:2)
  for (int i = 0; i < n; ++i) {
#pragma acc loop gang(dim:1) vector
    for (int j = 0; j < n; ++j)
      m[i * n + j] = i - j;
  }
}
