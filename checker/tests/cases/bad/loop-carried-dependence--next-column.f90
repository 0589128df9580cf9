! expect: warning 8-8
subroutine sweep(m, n, a)
  integer :: m, n, i, j
  real :: a(m, n)
  !$acc parallel loop
  do j = 1, n - 1
    do i = 1, m
      a(i, j) = a(i + 1, j)
    end do
  end do
end subroutine
