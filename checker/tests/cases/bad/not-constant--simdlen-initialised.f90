! expect: error 8-8
subroutine soften(n, r)
  implicit none
  integer, intent(in) :: n
  real, intent(inout) :: r(n)
  integer :: lanes = 4
  integer :: i
  !$omp simd simdlen(lanes)
  do i = 1, n
    r(i) = r(i) + 1.0e-6
  end do
end subroutine
