! expect: hint 5-6
program decay
  real :: u(1000) = 1
  do it = 1, 100
    !$acc kernels
    u = 0.9 * u
    !$acc end kernels
  end do
end program
