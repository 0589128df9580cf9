// expect: warning 14-14
int count(void)
{
  int inner = 0, result;
#pragma omp parallel
#pragma omp single
  {
#pragma omp task
    {
#pragma omp task
      inner = 1;
    }
#pragma omp taskwait
    result = inner;
  }
  return result;
}
