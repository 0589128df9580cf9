program main
  use rays
  implicit none
  real(8), allocatable :: reach(:)
  ncell = 10000
  full_3d = .true.
  allocate(radius(ncell), height(ncell), azimuth(ncell), reach(ncell), source=1d0)
  call launch(reach)
  print *, reach(1)
end program
