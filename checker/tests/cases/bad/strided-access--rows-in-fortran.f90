! expect: hint 9-9
subroutine clear(m, n, a)
  integer :: m, n, i, j
  real :: a(m, n)
  !$acc parallel loop gang
  do i = 1, m
    !$acc loop vector
    do j = 1, n
      a(i, j) = 0
    end do
  end do
end subroutine
