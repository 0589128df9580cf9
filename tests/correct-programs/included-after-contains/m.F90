program p
  real :: a(100)
  a = 0
  call up()
  !$acc parallel loop present(a)
  do i = 1, 100
    a(i) = i
  end do
contains
#include "up.inc"
end
