! expect: error 6-8
subroutine mesh(n, x)
  implicit none
  integer :: n, i
  real :: x(n), h
  !$omp target map(from: x)
  h = 1.0 / n
  !$omp teams distribute parallel do
  do i = 1, n
    x(i) = h * i
  end do
  !$omp end target
end subroutine
