! expect: none
subroutine extent(n, x, lo, hi, last)
  implicit none
  integer :: n, i
  real :: x(n), lo, hi, last
  lo = huge(lo); hi = -huge(hi); last = 0.0
  !$omp parallel do reduction(min:lo) reduction(max:hi) &
  !$omp firstprivate(last) lastprivate(last) shared(x) shared(n)
  do i = 1, n
    last = x(i)
    if (last < lo) lo = last
    hi = max(hi, last)
  end do
end subroutine
