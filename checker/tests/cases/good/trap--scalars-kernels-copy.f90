! expect: none
function mean(n, x)
  implicit none
  integer :: n, i
  real :: mean, x(n), s, t
  s = 0.0
  !$acc kernels copyin(x)
  do i = 1, n
    t = abs(x(i))
    s = s + t
  end do
  !$acc end kernels
  mean = s / n
end function
