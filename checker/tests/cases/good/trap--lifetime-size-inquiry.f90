! expect: none
subroutine steps(a, nt)
  implicit none
  real, intent(inout) :: a(:)
  integer :: nt, it, i
  !$acc data copy(a)
  do it = 1, nt
    !$acc parallel loop copy(a)
    do i = 1, size(a)
      a(i) = a(i) + 1.0
    end do
    print *, it, size(a), lbound(a, 1), kind(a)
  end do
  !$acc end data
end subroutine
