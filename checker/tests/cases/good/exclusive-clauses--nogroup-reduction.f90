! expect: none
subroutine total_mass(n, m, tot)
  implicit none
  integer :: n, i
  real :: m(n), tot
  tot = 0.0
  !$omp parallel
  !$omp single
  !$omp taskloop reduction(+:tot) grainsize(64)
  do i = 1, n
    tot = tot + m(i)
  end do
  !$omp end single
  !$omp end parallel
end subroutine
