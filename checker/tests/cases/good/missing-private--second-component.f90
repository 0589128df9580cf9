! expect: none
subroutine smooth(this)
  use grids, only: grid
  type(grid) :: this
  integer :: i
  real :: left
  !$omp parallel do private(left)
  do i = 1, this%n
    left = this%a(i) / 2
    this%b(i) = left
  end do
end subroutine
