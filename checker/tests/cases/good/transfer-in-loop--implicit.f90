! expect: none
subroutine decay(u)
  real :: u(1000)
  do it = 1, 100
    !$acc kernels present(u)
    u = 0.9 * u
    !$acc end kernels
  end do
end subroutine
