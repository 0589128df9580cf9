// expect: none
int measure(int side);
int both(void)
{
  int left, right, sum;
#pragma omp task shared(left) depend(out: left)
  left = measure(0);
#pragma omp task shared(right) depend(out: right)
  right = measure(1);
#pragma omp task shared(left, right, sum) depend(in: left, right)
  sum = left + right;
#pragma omp taskwait
  return sum;
}
