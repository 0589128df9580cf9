program tasks
  implicit none
  integer :: a, b
  !$omp parallel num_threads(2)
  !$omp single
  !$omp task depend(out: a)
  a = 1
  !$omp end task
  !$omp task depend(in: a)
  b = a + 1
  !$omp end task
  !$omp task default(shared) depend(inout: a)
  a = b + 1
  !$omp end task
  !$omp end single
  !$omp end parallel
  print '(i0)', a
end program
