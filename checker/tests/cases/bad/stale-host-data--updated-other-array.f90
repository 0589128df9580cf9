! expect: warning 9-14
program wave
  implicit none
  real, allocatable :: u(:), v(:)
  integer :: i
  allocate(u(500), v(500))
  u = 0.0; v = 1.0
  !$acc data copy(u, v)
  !$acc parallel loop
  do i = 1, 500
    u(i) = u(i) + 0.1 * v(i)
  end do
  !$acc update self(v)
  print *, 'peak', maxval(u)
  !$acc end data
end program
