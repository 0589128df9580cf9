! expect: none
subroutine force(n, nt, h)
  implicit none
  integer, intent(in) :: n, nt
  real, intent(inout) :: h(n)
  real :: rain(n)
  integer :: it, i
  rain = 0.0
  !$acc data copy(h) copyin(rain)
  days: do it = 1, nt
    read (11) rain
    !$acc update device(rain)
    !$acc parallel loop default(present)
    do i = 1, n
      h(i) = h(i) + rain(i)
    end do
  end do days
  !$acc end data
end subroutine
