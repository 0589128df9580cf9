! expect: none
subroutine census(n, x, tally)
  integer :: n, i, row, column
  real :: x(n), tally(8, 8, n)
  !$omp parallel do private(row, column)
  do i = 1, n
    call place(x(i), row, column)
    tally(row, column, i) = tally(row, column, i) + 0.5
  end do
end subroutine
