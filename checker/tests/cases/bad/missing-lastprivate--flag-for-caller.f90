! expect: warning 8-8
subroutine last_square(n, a, b, square)
  integer :: n, i
  real :: a(n), b(n)
  real, intent(out) :: square
  !$omp parallel do private(square)
  do i = 1, n
    square = a(i)**2
    b(i) = square
  end do
end subroutine
