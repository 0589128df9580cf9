! expect: none
subroutine march(n, u, cfl, dx)
  implicit none
  integer :: n, i
  real :: u(n), cfl, dx, dt
  !$omp parallel shared(dt)
  !$omp single
  dt = cfl * dx
  !$omp end single
  !$omp do
  do i = 1, n
    u(i) = u(i) * (1.0 - dt)
  end do
  !$omp end do
  !$omp end parallel
end subroutine
