! expect: none
subroutine damp(n, u)
  implicit none
  integer :: n, i
  real :: u(n)
  !$acc kernels copy(u) if(n > 1000) &
  !$acc device_type(nvidia) num_gangs(80)
  do i = 1, n
    u(i) = 0.9 * u(i)
  end do
  !$acc end kernels
end subroutine
