! expect: error 6-10
subroutine limit(n, q, qmax)
  implicit none
  integer :: n
  real :: q(n), qmax
  !$omp parallel workshare
  q = 2.0 * q
  if (qmax > 0.0) then
    q = qmax
  end if
  !$omp end parallel workshare
end subroutine
