! expect: hint 5-6
subroutine decay(n, u)
  real :: u(n)
  do it = 1, 100
    !$acc kernels
    u = 0.9 * u
    !$acc end kernels
  end do
end subroutine
