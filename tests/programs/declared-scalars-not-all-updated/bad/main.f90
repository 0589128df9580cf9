program main
  use setup
  use coords
  implicit none
  real, allocatable :: x(:)
  call configure(2)
  allocate(x(ncol))
  call fill_east(x) ! MISTAKE
  print *, x(1)
end program
