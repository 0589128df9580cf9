! expect: error 6-11
subroutine last_pass(n, a)
  implicit none
  integer :: n, i, j
  real :: a(n, n)
  !$acc parallel loop copy(a)
  cols: do j = 1, n
    do i = 1, n
      if (a(i, j) < 0.0) then
        a(i, j) = 0.0
        !$acc shutdown
      end if
    end do
  end do cols
end subroutine
