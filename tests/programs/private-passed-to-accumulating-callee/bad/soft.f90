subroutine soft_core_back(r, rbar, seed)
  implicit none
  real(8) :: r, rbar, seed
  rbar = rbar - seed/(r*r + 0.01d0) ! MISTAKE
end subroutine
