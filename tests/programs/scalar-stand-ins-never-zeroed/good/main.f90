program main
  use energy
  implicit none
  integer, parameter :: n = 24
  real(8) :: dens(n, n, n), ions(n, n, n), parts(2), core
  dens = 1
  ions = 2
  call field_energy(n, dens, ions, parts, core)
  print *, parts, core
end program
