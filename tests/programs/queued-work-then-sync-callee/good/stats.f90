module stats
  use planes
  implicit none
  integer, parameter :: nx = 32, ny = 32, nz = 256
  real :: heat(nx, ny, nz), buoy(nx, ny, nz), mean_buoy(nz)
contains
  subroutine sample()
    integer :: i, j, k
    !$acc kernels default(present) async(1)
    mean_buoy(:) = 0
    !$acc end kernels
    !$acc parallel loop collapse(3) default(present) async(1)
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          buoy(i, j, k) = 0.5*heat(i, j, k)
        end do
      end do
    end do
    !$acc wait(1)
    !$acc host_data use_device(mean_buoy, buoy)
    call add_planes(mean_buoy, buoy, nx, ny, nz)
    !$acc end host_data
    !$acc wait
    !$acc update self(mean_buoy)
  end subroutine
end module
