module sponge
  implicit none
  integer, parameter :: nlev = 72
  integer :: top_layers
  real(8) :: damping(nlev)
contains
  subroutine sponge_init(pres, col, first, last)
    real(8), intent(in) :: pres(nlev)
    real(8), intent(inout) :: col(:,:)
    integer, intent(in) :: first, last
    integer :: k, e
    !$omp master
    top_layers = 0
    do k = 1, nlev
      damping(k) = 8*pres(1)/pres(k)
      if (damping(k) < 0.5d0) damping(k) = 0
      if (damping(k) > 0) top_layers = k
    end do
    !$omp end master
    !$omp barrier
    do e = first, last
      do k = 1, top_layers
        col(k, e) = col(k, e)/(1 + damping(k))
      end do
    end do
  end subroutine
end module
