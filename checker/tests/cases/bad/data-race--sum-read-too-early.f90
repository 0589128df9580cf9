! expect: warning 16-16
subroutine normalise(n, a)
  integer :: n, i
  real :: a(n), own, total
  total = 0
  !$omp parallel private(own)
  own = 0
  !$omp do
  do i = 1, n
    own = own + a(i)
  end do
  !$omp atomic
  total = total + own
  !$omp do
  do i = 1, n
    a(i) = a(i) / total
  end do
  !$omp end parallel
end subroutine
