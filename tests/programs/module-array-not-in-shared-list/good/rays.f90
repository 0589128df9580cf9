module rays
  use mesh
  implicit none
contains
  subroutine launch(reach)
    real(8), intent(out) :: reach(:)
    real(8) :: px, pz
    integer :: c
    !$omp parallel &
    !$omp default(none) &
    !$omp private(c, px, pz) &
    !$omp shared(ncell, full_3d, radius, height, azimuth) &
    !$omp shared(reach)
    !$omp do schedule(static)
    do c = 1, ncell
      if (full_3d) then
        px = radius(c)*cos(azimuth(c))
      else
        px = radius(c)
      end if
      pz = height(c)
      reach(c) = hypot(px, pz)
    end do
    !$omp end do
    !$omp end parallel
  end subroutine
end module
