! Loops whose bytes and operations are known.
module fields
  implicit none
  integer, parameter :: wp = kind(1d0)
  type tile
    real(wp), allocatable :: u(:, :)
  end type
contains
  subroutine scale(n, x)
    integer, intent(in) :: n
    real :: x(*)
    integer :: i
    !$omp do ! orphaned
    do i = 1, n
      x(i) = 2 * x(i)
    end do
  end subroutine
end module

program loops
  use fields
  implicit none
  real(wp), allocatable :: a(:), b(:), c(:)
  real :: x(500)
  type(tile) :: tiles(2)
  integer :: i, j, n, t
  n = 3000 + command_argument_count()
  t = 2
  allocate(a(n), b(n), c(n), tiles(t)%u(40, 30))
  b = 1
  c = 2
  x = 1
  !$omp parallel do default(none) shared(a, b, c) ! triad
  do i = 1, size(a)
    a(i) = b(i) + 3 * c(i)
  end do
  !$omp parallel num_threads(3)
  call scale(500, x)
  call scale(100, x)
  !$omp end parallel
  fill: do concurrent (j = 1:30, i = 1:40:7) ! concurrent
    tiles(t)%u(i, j) = a(i) * 2
  end do fill
  print '(i0)', int(a(n) + x(1) + tiles(t)%u(8, 3))
end
