! expect: warning 8-8
real function norm(n, a)
  integer :: n, i
  real :: a(n), total
  total = 0
  do concurrent (i = 1:n, &
                 a(i) > 0)
    total = total + a(i)**2
  end do
  norm = sqrt(total)
end function
