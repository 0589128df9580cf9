module updraft
  implicit none
contains
  subroutine vertical_speed(nl, nc, flux, w)
    integer, intent(in) :: nl, nc
    real(8), intent(in) :: flux(nl, nc + 1)
    real(8), intent(out) :: w(nl + 1, nc)
    real(8), allocatable :: outflow(:)
    integer :: c, k
    allocate(outflow(nl))
    !$acc enter data create(outflow) ! MISTAKE
    !$acc parallel loop gang present(flux, w, outflow) ! MISTAKE
    do c = 1, nc
      !$acc loop vector
      do k = 1, nl
        outflow(k) = flux(k, c + 1) - flux(k, c) ! MISTAKE
      end do
      w(nl + 1, c) = 0
      !$acc loop seq
      do k = nl, 1, -1
        w(k, c) = w(k + 1, c) - outflow(k) ! MISTAKE
      end do
    end do
    !$acc exit data delete(outflow)
    deallocate(outflow)
  end subroutine
end module
