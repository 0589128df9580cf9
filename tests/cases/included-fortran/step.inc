  ! expect: 2
  !$acc data copy(v)
  include 'loop.inc'
  !$acc end data
