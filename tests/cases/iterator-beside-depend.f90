! flags: -fopenmp
! One task has an ordinary dependence, and another an iterator.
program iterating
  implicit none
  integer :: i, v(3)
  do i = 1, 3
    ! expect: 3
    !$omp task shared(v) depend(out: v(i))
    v(i) = i
    !$omp end task
  end do
  ! expect: 1
  !$omp task shared(v) depend(iterator(k = 1:3), in: v(k))
  print '(i0)', sum(v)
  !$omp end task
  !$omp taskwait
end program
