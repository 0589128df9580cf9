! flags: -fopenacc
! A region in an INCLUDE file, which includes another.
program including
  implicit none
  include 'sizes.inc'
  integer :: v(n), i
  v = 0
  include 'step.inc'
  include "step.inc"
  print '(i0)', sum(v)
end program
