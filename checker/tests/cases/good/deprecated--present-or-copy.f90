! expect: none
subroutine negate(n, a)
  implicit none
  integer :: n, i
  real :: a(n)
  !$acc parallel loop copy(a)
  do i = 1, n
    a(i) = -a(i)
  end do
end subroutine
