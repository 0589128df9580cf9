// expect: none
int chain(void)
{
  int a = 0, b = 0, c = 0;
#pragma omp parallel
#pragma omp single
  {
#pragma omp task depend(out: a)
    a = 1;
#pragma omp task depend(in: a) depend(out: b)
    b = 2;
#pragma omp task depend(in: b)
    c = a + b;
  }
  return c;
}
