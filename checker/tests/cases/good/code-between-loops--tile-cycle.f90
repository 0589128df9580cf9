! expect: none
subroutine wet_cells(nx, ny, wet, h)
  implicit none
  integer :: nx, ny, i, j
  logical :: wet(ny)
  real :: h(nx, ny)
  !$acc parallel loop tile(16, 16) copyin(wet) copy(h)
  lat: do j = 1, ny
    lon: do i = 1, nx
      if (.not. wet(j)) cycle
      h(i, j) = h(i, j) + 0.1
    end do lon
  end do lat
end subroutine
