! expect: warning 6-6
subroutine exchange(n, a, b)
  integer :: n, i
  real :: a(n), b(n), kept
  do concurrent (i = 1:n) shared(a, b, kept)
    kept = a(i)
    a(i) = b(i)
    b(i) = kept
  end do
end subroutine
