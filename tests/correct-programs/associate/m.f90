module m
  type t
    real, allocatable :: v(:)
  end type
contains
  subroutine up(o)
    class(t) :: o
    associate(v => o%v)
    !$acc enter data copyin(v)
    end associate
  end subroutine
  subroutine up2(o)
    class(*) :: o
    select type (q => o)
    type is (t)
    !$acc enter data copyin(q%v)
    end select
  end subroutine
end module
program p
  use m
  type(t) :: o, r
  allocate(o%v(100), r%v(100))
  call up(o)
  call up2(r)
  !$acc parallel loop present(o%v, r%v)
  do i = 1, 100
    o%v(i) = i; r%v(i) = i
  end do
end
