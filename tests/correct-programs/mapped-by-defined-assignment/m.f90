module m
  type t
    real, allocatable :: v(:)
  end type
  interface assignment(=)
    module procedure put
  end interface
contains
  subroutine put(x, s)
    type(t), intent(inout) :: x
    real, intent(in) :: s
    x%v = s
    !$acc enter data copyin(x%v)
  end subroutine
end module
program p
  use m
  type(t) :: o
  allocate(o%v(100))
  o = 1.0
  !$acc parallel loop present(o%v)
  do i = 1, 100
    o%v(i) = i
  end do
end
