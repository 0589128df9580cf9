module m
  real, target :: a(100)
contains
  function field() result(p)
    real, pointer :: p(:)
    p => a
  end function
end module
program p
  use m
  real, pointer :: q(:)
  q => field()
  !$acc enter data copyin(q)
  !$acc parallel loop present(a)
  do i = 1, 100
    a(i) = i
  end do
end
