module setup
  use layout
  implicit none
contains
  subroutine configure(rank)
    integer, intent(in) :: rank
    ncol = 4096
    spacing_x = 25.0
    !$acc update device(ncol, spacing_x)
    tile_x = mod(rank, 4) + 1
    !$acc update device(tile_x)
  end subroutine
end module
