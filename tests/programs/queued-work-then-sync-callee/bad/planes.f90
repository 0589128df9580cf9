module planes
  implicit none
contains
  subroutine add_planes(prof, f, nx, ny, nz)
    integer, intent(in) :: nx, ny, nz
    real, intent(inout) :: prof(nz)
    real, intent(in) :: f(nx, ny, nz)
    real :: s
    integer :: i, j, k
    !$acc parallel loop gang deviceptr(prof, f) private(s) ! MISTAKE
    do k = 1, nz
      s = 0
      !$acc loop vector collapse(2) reduction(+:s)
      do j = 1, ny
        do i = 1, nx
          s = s + f(i, j, k)
        end do
      end do
      prof(k) = prof(k) + s
    end do
  end subroutine
end module
