// expect: none
void wait_for_left(void), tell_right(void);
void sweep(int n, double *a)
{
#pragma omp parallel
  {
    wait_for_left();
#pragma omp for schedule(static) nowait
    for (int i = 1; i < n; i++) a[i] += a[i - 1];
    tell_right();
  }
}
