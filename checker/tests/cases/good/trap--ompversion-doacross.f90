! expect: none
subroutine wavefront(n, a)
  implicit none
  integer :: n, i, j
  real :: a(n, n)
  !$omp parallel do ordered(2)
  do j = 2, n
    do i = 2, n
      !$omp ordered doacross(sink: j-1, i) doacross(sink: j, i-1)
      a(i, j) = a(i-1, j) + a(i, j-1)
      !$omp ordered doacross(source:)
    end do
  end do
end subroutine
