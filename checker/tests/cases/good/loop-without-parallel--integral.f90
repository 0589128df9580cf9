! expect: none
program quad
  implicit none
  integer, parameter :: n = 100000
  integer :: i
  real(8) :: area
  area = 0d0
  !$omp parallel do reduction(+:area)
  do i = 1, n
    area = area + 4d0 / (1d0 + ((i - 0.5d0) / n)**2)
  end do
  !$omp end parallel do
  print *, area / n
end program quad
