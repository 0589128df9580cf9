! expect: none
subroutine mesh(n, x)
  implicit none
  integer :: n, i
  real :: x(n), h
  h = 1.0 / n
  !$omp target map(from: x)
  !$omp teams distribute parallel do
  do i = 1, n
    x(i) = h * i
  end do
  !$omp end target
end subroutine
