program main
  use wall
  implicit none
  integer, parameter :: n = 512, nz = 128
  real, allocatable :: u(:,:), visc(:)
  allocate(u(n, nz), source=1.0)
  allocate(visc(nz), source=0.0)
  !$acc data copy(u) copyin(visc)
  call wall_model(n, nz, u, visc) ! MISTAKE
  !$acc end data
  print *, u(1, nz)
end program
