! expect: error 6-9
subroutine trim_cols(m, n, a)
  implicit none
  integer :: m, n, i, j
  real :: a(m, n)
  !$omp parallel do
  cols: do j = 1, n
    rows: do i = 1, m
      if (a(i, j) < 0.0) exit cols
      a(i, j) = sqrt(a(i, j))
    end do rows
  end do cols
end subroutine
