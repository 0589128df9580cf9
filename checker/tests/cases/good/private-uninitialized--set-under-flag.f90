! expect: none
subroutine scale(n, a, weight, is_weighted)
  integer :: n, i
  real :: a(n), weight(n), factor
  logical :: is_weighted
  !$omp parallel do private(factor)
  do i = 1, n
    if (is_weighted) factor = weight(i)
    if (is_weighted) a(i) = a(i) * factor
  end do
end subroutine
