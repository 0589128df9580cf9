program small
  implicit none
  integer, parameter :: n = 16
  real(8), save :: value(n) = 0
  integer :: i, j
  do j = 1, 300000
    !$omp parallel do
    do i = 1, n
      value(i) = value(i) + i
    end do
  end do
  print '(f20.6)', value(n)
end program
