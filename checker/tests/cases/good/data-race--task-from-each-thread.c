// expect: none
int count(void)
{
  int made = 0;
#pragma omp parallel
#pragma omp single
#pragma omp task depend(inout: made)
  made += 1;
  return made;
}
