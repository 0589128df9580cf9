// expect: none
typedef float real_t;

void drift(int n, real_t *x, const real_t *v, real_t dt)
{
#pragma acc parallel num_gangs(128) copy(x[0:n]) copyin(v[0:n])
  {
#pragma acc loop gang vector
    for (int i = 0; i < n; i++)
      x[i] += dt * v[i];
  }
}
