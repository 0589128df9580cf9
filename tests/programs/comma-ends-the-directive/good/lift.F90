module lift
  implicit none
contains
  subroutine vertical_flux(nx, ny, nz, w, q, flux)
    integer, intent(in) :: nx, ny, nz
    real, intent(in) :: w(nx, ny, nz), q(nx, ny, 0:nz)
    real, intent(out) :: flux(nx, ny, nz)
    integer :: i, j, k
!$omp parallel do default(shared) &
!$omp private(i, j, k)
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          flux(i, j, k) = 0.5*w(i, j, k)*(q(i, j, k - 1) + q(i, j, k))
        end do
      end do
    end do
  end subroutine
end module
