! flags: -fopenmp -std=f2008 -Wall -Wno-unused-dummy-argument -Werror
! Tasks with dependences of several types and ranks, on BLOCKs, and around calls of dummy procedures.
module work
  implicit none
  type cell
    integer :: value = 0
  end type
contains
  recursive integer function leaves(depth) result(n)
    integer, intent(in) :: depth
    integer :: left, right
    n = 1
    if (depth == 0) return
    ! expect: 7
    !$omp task shared(left)
    left = leaves(depth - 1)
    !$omp end task
    ! expect: 7
    !$omp task default(none) shared(right) firstprivate(depth)
    right = leaves(depth - 1)
    !$omp end task
    ! expect: 7
    !$omp taskwait
    n = left + right
  end function
end module
integer function twice(x)
  integer, intent(in) :: x
  twice = 2*x
end function
program tasking
  use work
  implicit none
  integer :: grid(4, 2), i, n, twice, doubled
  type(cell) :: box
  grid = 0
  ! expect: 1
  !$omp parallel num_threads(2) default(none) shared(grid, box, n, doubled) private(i)
  ! expect: 2
  !$omp single
  ! expect: 1
  !$omp task
  n = leaves(3)
  !$omp end task
  ! expect: 1
  !$omp taskgroup
  do i = 1, 2
    ! expect: 2
    !$omp task depend(out: grid(:, i)) depend(inout: box)
    grid(:, i) = i; box%value = 10*box%value + i
    !$omp end task
  end do
  !$omp end taskgroup
  ! expect: 1
  !$omp task
  doubled = twice(4)
  !$omp end task
  ! expect: 1
  !$omp taskloop
  do i = 1, 4
    grid(i, 1) = grid(i, 1) + i
  end do; grid(1, 2) = 0
  !$omp end single
  !$omp end parallel
  print '(4(i0,1x))', n, sum(grid), box%value, doubled
end program
