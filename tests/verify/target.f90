program main
  implicit none
  real, allocatable :: a(:), b(:)
  integer :: i, order
  character(40) :: text
  allocate(a(100), b(100), source=1.0)
  !$omp target enter data map(to: a) map(alloc: b)
  ! These two are ordered, although gfortran drops their `depend`.
  !$omp target teams distribute parallel do simd nowait depend(inout: order)
  do i = 1, 100
    b(i) = a(i) + i
  end do
  !$omp target teams distribute parallel do simd nowait depend(inout: order)
  do i = 1, 100
    a(i) = b(101 - i)
  end do
  !$omp taskwait
  !$omp target teams distribute parallel do nowait
  do i = 1, 100
    b(i) = -i
  end do
  !$omp target update from(b) ! expect: async-without-wait `b(1)`
  !$omp taskwait
  !$omp target exit data map(from: b) map(delete: a)
  print *, b(4)
  write(text, *) a(4) ! expect: wrong-data-direction `a(4)`
end program
