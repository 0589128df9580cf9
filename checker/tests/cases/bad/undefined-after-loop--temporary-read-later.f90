! expect: warning 6-6
subroutine grid(n, h, x, length)
  integer :: n, i
  real :: h, x(n), length, here
  do concurrent (i = 1:n)
    here = i * h
    x(i) = here
  end do
  length = here
end subroutine
