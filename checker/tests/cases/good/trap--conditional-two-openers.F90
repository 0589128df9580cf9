! expect: none
subroutine fill(n, a)
  implicit none
  integer :: n, i
  real :: a(n)
#ifdef FEW_THREADS
  !$omp parallel num_threads(2)
#else
  !$omp parallel
#endif
  !$omp do
  do i = 1, n
    a(i) = i
  end do
  !$omp end parallel
end subroutine
