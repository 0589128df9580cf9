! expect: none
module fluxes
contains
  subroutine momentum(rho, u, f)
    real, intent(in) :: rho(:), u(:)
    real, intent(out) :: f(:)
    integer :: i
    !$ACC PARALLEL LOOP COPYIN(rho, &
    !$ACC& u) COPYOUT(f)
    do i = 1, size(f)
      f(i) = rho(i) * u(i)
    end do
  end subroutine
end module
