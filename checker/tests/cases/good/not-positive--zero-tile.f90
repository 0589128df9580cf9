! expect: none
subroutine flat(nx, ny, h)
  implicit none
  integer :: nx, ny, i, j
  real :: h(nx, ny)
  !$acc parallel loop tile(32, 4) copyout(h)
  do j = 1, ny
    do i = 1, nx
      h(i, j) = 1.0
    enddo
  enddo
end subroutine
