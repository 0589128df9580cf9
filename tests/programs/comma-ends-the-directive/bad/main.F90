program main
  use lift
  implicit none
  real :: w(16, 16, 40), q(16, 16, 0:40), flux(16, 16, 40)
  w = 1
  q = 2
  call vertical_flux(16, 16, 40, w, q, flux)
  print *, sum(flux)
end program
