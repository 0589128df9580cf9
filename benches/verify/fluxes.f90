! Finite volumes: fluxes from a private stencil, then an update, on one queue.
program fluxes
  implicit none
  integer, parameter :: nx = 1200, nz = 600, nv = 4, steps = 80
  real(8), allocatable :: state(:,:,:), flux(:,:,:)
  real(8) :: values(nv), pressure
  integer :: i, k, l, step
  allocate(state(-1:nx + 2, nz, nv), flux(nx + 1, nz, nv))
  call random_number(state)
  state = 1 + state/100
  !$acc data copy(state) create(flux)
  do step = 1, steps
    !$acc parallel loop collapse(2) private(values, pressure) async
    do k = 1, nz
      do i = 1, nx + 1
        do l = 1, nv
          values(l) = (7*(state(i - 1, k, l) + state(i, k, l)) - state(i - 2, k, l) - state(i + 1, k, l))/12
        end do
        pressure = values(4)**1.4d0
        do l = 1, nv
          flux(i, k, l) = values(l)*values(2)/values(1) + merge(pressure, 0d0, l == 2)
        end do
      end do
    end do
    !$acc parallel loop collapse(3) async
    do l = 1, nv
      do k = 1, nz
        do i = 1, nx
          state(i, k, l) = state(i, k, l) - 0.01d0*(flux(i + 1, k, l) - flux(i, k, l))
        end do
      end do
    end do
  end do
  !$acc wait
  !$acc end data
  print *, sum(state) > 0
end program
