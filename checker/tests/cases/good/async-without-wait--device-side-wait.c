// expect: none
typedef double real;

real first_after(int n, real *a)
{
#pragma acc parallel loop copy(a[0:n]) async(1)
  for (int i = 0; i < n; i++)
    a[i] = a[i] * a[i];
#pragma acc wait(1)
  return a[0];
}
