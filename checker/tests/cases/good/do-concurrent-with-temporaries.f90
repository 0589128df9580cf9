! A variable that each iteration sets before it uses it needs no locality.
subroutine rows(n, m, u, sums, length)
  integer :: n, m, i, j
  real :: u(n, m), sums(n), length, total
  do concurrent (i = 1:n)
    total = 0
    do j = 2, m
      u(i, j) = u(i, j) + u(i, j - 1)
      total = total + u(i, j)
    end do
    sums(i) = total
  end do
  total = sum(sums)
  length = total
  do concurrent (j = 1:m, i = 2:n, mod(i + j, 2) == 0)
    u(i, j) = u(i - 1, j)
  end do
end subroutine
