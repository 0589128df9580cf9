program main
  use density
  implicit none
  real(8) :: filling(100), orb(200, 100), scaled(200, 100)
  filling = 4
  filling(2::2) = 0
  orb = 1
  scaled = 0
  call weigh(200, 100, filling, orb, scaled)
  print *, sum(scaled)
end program
