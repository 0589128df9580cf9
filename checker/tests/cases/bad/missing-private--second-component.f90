! expect: warning 9-9
subroutine smooth(this)
  use grids, only: grid
  type(grid) :: this
  integer :: i
  !$omp parallel do
  do i = 1, this%n
    this%last = this%a(i)
    this%left = this%a(i) / 2
    this%b(i) = this%left
  end do
end subroutine
