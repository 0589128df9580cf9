! expect: error 9-9
function peak(n, t) result(tmax)
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: t(n)
  real(8) :: tmax
  integer :: i
  tmax = -huge(tmax)
  !$OMP PARALLEL DO REDUCTION(MAX, tmax)
  scan: do i = 1, n
    tmax = max(tmax, t(i))
  end do scan
end function peak
