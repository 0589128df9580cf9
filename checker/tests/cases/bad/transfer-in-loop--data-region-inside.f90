! expect: hint 7-11
subroutine spin_up(n, nstep, q)
  implicit none
  integer :: n, nstep, it
  real :: q(n)
  do it = 1, nstep
    !$acc data copy(q)
    !$acc kernels
    q(:) = 0.5 * q(:) + 1.0
    !$acc end kernels
    !$acc end data
  end do
end subroutine
