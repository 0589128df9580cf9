module layout
  implicit none
  integer :: ncol, tile_x
  real :: spacing_x
  !$acc declare create(ncol, tile_x, spacing_x)
end module
