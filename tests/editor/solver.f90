program solver
  implicit none
  integer, parameter :: n = 2000000
  real(8), save :: u(n), total
  integer :: i, step
  u = 1
  do step = 1, 40
    !$omp parallel do
    do i = 2, n
      u(i) = sqrt(u(i) + i)
    end do
    total = 0
    !$omp paralel do reduction(+: total)
    do i = 1, n
      total = total + u(i)
    end do
  end do
  print *, total
end program
