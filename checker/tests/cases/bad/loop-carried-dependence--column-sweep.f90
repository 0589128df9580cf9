! expect: warning 8-12
subroutine sweep(nx, nz, p, dp)
  implicit none
  integer, intent(in) :: nx, nz
  real(8), intent(inout) :: p(nx, nz)
  real(8), intent(in) :: dp(nx, nz)
  integer :: i, k
  !$acc parallel loop collapse(2) copy(p) copyin(dp)
  do i = 1, nx
    do k = 2, nz
      p(i, k) = p(i, k-1) + &
                dp(i, k)
    end do
  end do
end subroutine
