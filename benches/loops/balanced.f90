program balanced
  implicit none
  integer, parameter :: n = 10000
  real(8), save :: value(n) = 0
  integer :: i, j
  !$omp parallel do
  do i = 1, n
    do j = 1, n / 2
      value(i) = value(i) + log(real(i + j, 8))
    end do
  end do
  print '(f20.6)', value(n)
end program
