module mesh
  implicit none
  integer :: ncell
  logical :: full_3d
  real(8), allocatable :: radius(:), height(:), azimuth(:)
end module
