! expect: none
subroutine triad(n, a, b)
  implicit none
  integer :: n, i, j
  real :: a(n, n), b(n)
  !$cuf kernel do <<<*, *>>>
  do i = 1, n
    b(i) = 1.0
  end do
  !$omp parallel do
  do j = 1, n
    !$ompx prefetch data(b(1:n))
    !dir$ ivdep
    do i = 1, n
      a(i, j) = a(i, j) + b(i)
    end do
  end do
end subroutine
