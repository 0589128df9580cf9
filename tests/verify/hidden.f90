! What gfortran's own calls leave out or blur.
module parameters
  implicit none
  real :: dt, gain
  !$acc declare create(dt)
contains
  real function elapsed(i)
    !$acc routine seq
    integer, value :: i
    elapsed = dt*i
  end function

  subroutine amplify(a)
    real :: a(8), offsets(6)
    integer :: i
    offsets = 1
    !$acc parallel loop present(a) firstprivate(offsets) async
    do i = 1, 8
      a(i) = gain*elapsed(i) + offsets(1 + i/2)
    end do
    offsets(2) = 3
    !$acc wait
    print *, offsets
  end subroutine
end module

program main
  use parameters, time_step => dt
  implicit none
  integer, parameter :: n = 6
  real :: u(0:n + 1, 0:n + 1), a(8)
  integer :: i, j
  u = 1
  gain = 1
  !$acc data copyin(u, gain) copyout(a)
  time_step = 2
  gain = 3
  !$acc update device(time_step)
  call amplify(a)
  !$acc parallel loop collapse(2)
  do j = 0, n + 1
    do i = 1, n
      u(i, j) = i + 10*j + 1
    end do
  end do
  !$acc update self(u(n, :))
  !$acc update self(u(1:n:2, 3))
  u(0, :) = u(n, :)
  !$acc update device(u(0:0, :))
  print *, u(3, 3), u(0, :)
  print *, u(2, 3) ! expect: stale-host-data `u(2,3)`
  print *, u(1, 2) ! expect: stale-host-data `u(1,2)`
  !$acc parallel loop
  do j = 1, n
    a(j) = u(0, j) + u(1, j)
  end do
  !$acc end data
  print *, a
end program
