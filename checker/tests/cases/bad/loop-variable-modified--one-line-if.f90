! expect: error 6-9
subroutine clip(n, a)
  implicit none
  integer :: n, i
  real :: a(n)
  !$acc parallel loop copy(a)
  cells: do i = 1, n
    a(i) = min(a(i), 1.0)
    if (a(i) < 0.0) i = n
  end do cells
end subroutine
