// expect: none
int leaves(int depth);
int both(int depth)
{
  int left, right;
#pragma omp task shared(left)
  left = leaves(depth - 1);
  right = leaves(depth - 2);
#pragma omp taskwait
  return left + right;
}
