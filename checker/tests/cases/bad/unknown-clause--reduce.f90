! expect: error 9-10
module norms
  implicit none
contains
  real function l1(v) result(s)
    real, intent(in) :: v(:)
    integer :: k
    s = 0.0
    !$acc parallel loop copyin(v) &
    !$acc& reduce(+:s)
    do k = 1, size(v)
      s = s + abs(v(k))
    end do
  end function
end module
