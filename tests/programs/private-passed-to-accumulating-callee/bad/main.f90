program main
  implicit none
  integer, parameter :: n = 300
  real(8) :: pos(n), grad(n)
  integer :: i
  pos = [(0.5d0*i, i = 1, n)]
  grad = 0
  call pair_gradient(n, pos, 1d0, grad)
  print *, grad(1)
end program
