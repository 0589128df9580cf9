program tiny
  implicit none
  integer, parameter :: n = 100000
  real(8), save :: value(n) = 0
  integer :: i, j
  do j = 1, 600
    !$omp parallel do schedule(dynamic, 1)
    do i = 1, n
      value(i) = (value(i) + i) / (j + 0.5d0)
    end do
  end do
  print '(f20.6)', value(n)
end program
