! expect: none
program start
  implicit none
  real :: a(32)
  !$acc kernels copyout(a)
  a = 1.0
  !$acc end kernels
  print *, a(1)
  print *, a(32)
end program
