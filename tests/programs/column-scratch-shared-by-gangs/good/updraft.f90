module updraft
  implicit none
contains
  subroutine vertical_speed(nl, nc, flux, w)
    integer, intent(in) :: nl, nc
    real(8), intent(in) :: flux(nl, nc + 1)
    real(8), intent(out) :: w(nl + 1, nc)
    integer, parameter :: most_levels = 64
    real(8) :: outflow(most_levels)
    integer :: c, k
    if (nl > most_levels) error stop
    !$acc parallel loop gang present(flux, w) private(outflow)
    do c = 1, nc
      !$acc loop vector
      do k = 1, nl
        outflow(k) = flux(k, c + 1) - flux(k, c)
      end do
      w(nl + 1, c) = 0
      !$acc loop seq
      do k = nl, 1, -1
        w(k, c) = w(k + 1, c) - outflow(k)
      end do
    end do
  end subroutine
end module
