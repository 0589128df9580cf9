! expect: none
subroutine weigh(n, y)
  implicit none
  integer, intent(in) :: n
  real, intent(inout) :: y(n)
  real, allocatable :: w(:)
  integer :: i
  allocate(w(n))
  w = 1.0 / n
  !$acc data copy(y) copyin(w)
  !$acc parallel loop
  do i = 1, n
    y(i) = y(i) * w(i)
  end do
  !$acc end data
end subroutine
