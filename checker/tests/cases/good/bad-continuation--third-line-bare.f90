! expect: none
subroutine blend(n, w, a, b)
  implicit none
  integer :: n, i
  real :: w, a(n), b(n), t
  !$omp parallel do default(none) &
  !$omp   shared(n, w, a, b) &
  !$omp   private(t)
  do i = 1, n
    t = w * b(i)
    a(i) = a(i) + t
  end do
end subroutine
