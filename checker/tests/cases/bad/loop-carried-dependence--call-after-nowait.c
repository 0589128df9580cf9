// expect: warning 8-8
void wait_for_left(void), tell_right(void);
void sweep(int n, double *a)
{
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (int i = 1; i < n; i++) a[i] += a[i - 1];
    tell_right();
  }
}
