! expect: none
program decay
  real :: u(1000) = 1
  do it = 1, 100
    !$acc kernels present(u)
    u = 0.9 * u
    !$acc end kernels
  end do
end program
