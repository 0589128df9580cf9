! expect: none
subroutine stages(n, c, g)
  real :: c(n), g(n)
  !$acc data create(c) copyout(g)
  !$acc kernels async(1)
  c = 1
  !$acc end kernels
  !$acc update host(c) wait(1) async(2)
  !$acc kernels wait(1) async(3)
  g = c
  !$acc end kernels
  !$acc wait
  !$acc end data
end subroutine
