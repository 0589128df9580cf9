! expect: warning 8-10
program quad
  implicit none
  integer, parameter :: n = 100000
  integer :: i
  real(8) :: area
  area = 0d0
  !$omp do reduction(+:area)
  do i = 1, n
    area = area + 4d0 / (1d0 + ((i - 0.5d0) / n)**2)
  end do
  !$omp end do
  print *, area / n
end program quad
