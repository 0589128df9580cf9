! expect: warning 8-8
subroutine census(n, x, tally)
  integer :: n, i, row, column
  real :: x(n), tally(8, 8, n)
  !$omp parallel do private(row, column)
  do i = 1, n
    call place(x(i), row, column)
    tally(row, column, 1) = tally(row, column, 1) + 0.5
  end do
end subroutine
