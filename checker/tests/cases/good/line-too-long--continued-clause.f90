! expect: none
subroutine clear(n, temperature_of_each_cell, pressure_of_each_cell, humidity_of_each_cell)
  integer :: n, i
  real :: temperature_of_each_cell(n), pressure_of_each_cell(n), humidity_of_each_cell(n)
  !$acc parallel loop &
  !$acc copyout(temperature_of_each_cell(1:n)) & ! A comment may run on past the last column, and no compiler minds how far it goes at all.
  !$acc copyin(pressure_of_each_cell(1:n), humidity_of_each_cell(1:n))
  do i = 1, n
    temperature_of_each_cell(i) = pressure_of_each_cell(i) * humidity_of_each_cell(i)
  end do
end subroutine
