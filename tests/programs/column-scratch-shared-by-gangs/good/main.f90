program main
  use updraft
  implicit none
  integer, parameter :: nl = 64, nc = 2000
  real(8), allocatable :: flux(:,:), w(:,:)
  integer :: c
  allocate(flux(nl, nc + 1), w(nl + 1, nc))
  do c = 1, nc + 1
    flux(:, c) = mod(c, 7)
  end do
  !$acc data copyin(flux) copyout(w)
  call vertical_speed(nl, nc, flux, w)
  !$acc end data
  print *, w(1, 1)
end program
