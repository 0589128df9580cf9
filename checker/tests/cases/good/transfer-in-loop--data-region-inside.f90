! expect: none
subroutine spin_up(n, nstep, q)
  implicit none
  integer :: n, nstep, it
  real :: q(n)
  !$acc data copy(q)
  do it = 1, nstep
    !$acc kernels
    q(:) = 0.5 * q(:) + 1.0
    !$acc end kernels
  end do
  !$acc end data
end subroutine
