! expect: none
subroutine first_hit(n, m, a, hit)
  implicit none
  integer :: n, m, a(m, n), hit(n), i, j
  !$omp parallel do
  cols: do j = 1, n
    hit(j) = 0
    rows: do i = 1, m
      if (a(i, j) < -99) stop 'corrupt input'
      if (a(i, j) < 0) cycle cols
      if (a(i, j) > 0) exit rows
    end do rows
    hit(j) = i
  end do cols
end subroutine
