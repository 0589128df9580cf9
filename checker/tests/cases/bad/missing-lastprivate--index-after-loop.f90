! expect: warning 9-9
subroutine fill(n, a)
  integer :: n, i
  real :: a(n + 1)
  !$omp parallel do
  do i = 1, n
    a(i) = i
  end do
  a(i) = 0
end subroutine
