! Descriptors, derived types, declared allocatables, input and output.
module fields
  implicit none
  real, allocatable :: shared(:)
  !$acc declare create(shared)
  type :: grid
    integer :: n
    real, allocatable :: heights(:,:)
  end type
contains
  subroutine raise(a)
    real, intent(inout) :: a(:,:)
    integer :: i, j
    !$acc parallel loop collapse(2) default(present)
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        a(i, j) = a(i, j) + 1
      end do
    end do
  end subroutine
end module

program main
  use fields
  use openacc
  implicit none
  real, allocatable :: a(:,:), b(:,:)
  type(grid) :: g
  real :: total
  integer :: i
  character(400) :: text
  allocate(a(0:9, -1:4), b(0:9, -1:4), source=1.0)
  !$acc data copy(a)
  call raise(a)
  write(text, *) a(2, 3) ! expect: stale-host-data `a(2,3)`
  !$acc update self(a(:, -1:0))
  write(text, *) a(3, -1:0)
  write(text, *) a(3, -1:1) ! expect: stale-host-data `a(3,1)`
  b = a ! expect: stale-host-data `a(0,1)`
  call random_number(a)
  a = 5 + 0*a
  !$acc update device(a)
  call raise(a)
  !$acc end data
  print *, sum(a)

  call acc_copyin(b)
  call raise(b)
  call acc_copyout(b)
  print *, sum(b)

  g%n = 4
  allocate(g%heights(4, 4), source=2.0)
  !$acc enter data copyin(g)
  !$acc enter data copyin(g%heights)
  !$acc parallel loop present(g)
  do i = 1, 4
    g%heights(i, g%n) = i + 10
  end do
  !$acc exit data delete(g%heights)
  !$acc parallel loop present(g) reduction(+: total)
  do i = 1, 4
    total = total + g%n
  end do
  !$acc exit data delete(g)
  print *, g%heights(1, 1)
  print *, g%heights(2, 4) ! expect: wrong-data-direction `g%heights

  allocate(shared(8))
  shared = 3
  !$acc update device(shared(1:4))
  total = 0
  !$acc parallel loop reduction(+: total)
  do i = 1, 8
    total = total + shared(i) ! expect: wrong-data-direction `shared(5)`
  end do
  deallocate(shared)
end program
