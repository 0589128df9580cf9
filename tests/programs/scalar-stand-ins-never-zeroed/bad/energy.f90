module energy
  implicit none
contains
  subroutine field_energy(n, dens, ions, parts, core)
    integer, intent(in) :: n
    real(8), intent(in) :: dens(n, n, n), ions(n, n, n)
    real(8), intent(out) :: parts(2), core
    real(8) :: self_part, cross_part, d ! MISTAKE
    integer :: i, j, k
    core = 0
    parts = 0
    !$acc parallel copyin(dens, ions) copy(self_part, cross_part, core) ! MISTAKE
    !$acc loop collapse(3) reduction(+:self_part, cross_part, core) private(d) ! MISTAKE
    do k = 1, n
      do j = 1, n
        do i = 1, n
          d = dens(i, j, k)
          self_part = self_part + d*d ! MISTAKE
          cross_part = cross_part + d*ions(i, j, k) ! MISTAKE
          core = core + ions(i, j, k)**2
        end do
      end do
    end do
    !$acc end parallel
    parts(1) = self_part
    parts(2) = cross_part
  end subroutine
end module
