! expect: none
subroutine clear(m, n, a)
  integer :: m, n, i, j
  real :: a(m, n)
  !$acc parallel loop gang
  do j = 1, n
    !$acc loop vector
    do i = 1, m
      a(i, j) = 0
    end do
  end do
end subroutine
