! expect: none
function norm(x) result(r)
  implicit none
  real(8), intent(in) :: x(:)
  real(8) :: r, ss
  integer :: i
  ss = 0d0
  !$acc parallel loop reduction(+:ss) copyin(x) async
  do i = 1, size(x)
    ss = ss + x(i)**2
  end do
  !$acc wait
  r = sqrt(ss)
end function
