! expect: none
subroutine limit(n, q, qmax)
  implicit none
  integer :: n
  real :: q(n), qmax
  !$omp parallel workshare
  q = 2.0 * q
  where (q > qmax)
    q = qmax
  end where
  !$omp end parallel workshare
end subroutine
