! expect: none
subroutine cumulate(n, x, c, total)
  implicit none
  integer :: n, i
  real :: x(n), c(0:n), total, t
  c(0) = 0.0; total = 0.0
  !$omp parallel do ordered private(t)
  do i = 1, n
    t = exp(x(i))
    !$omp ordered
    c(i) = c(i-1) + t
    total = total + c(i)
    !$omp end ordered
  end do
end subroutine
