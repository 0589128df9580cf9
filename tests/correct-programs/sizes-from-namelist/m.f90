module m
  integer :: n = 0, halo = 0
  real, allocatable :: a(:)
end module
program p
  use m
  namelist /grid/ n, halo
  read(5, nml=grid)
  allocate(a(1-halo:n+halo))
  a = 0
  !$acc data copy(a(0:n+1))
  !$acc parallel loop
  do i = 0, n + 1
    a(i) = i
  end do
  !$acc end data
end
