! flags: -fopenmp
! DO CONCURRENT inside constructs, on a device, and as one of two spellings of a loop.
#define MODERN
module work
  implicit none
contains
  subroutine on_device(a)
    !$omp declare target
    integer :: a(4), i
    ! expect: 0
    do concurrent (i = 1:4)
      a(i) = a(i) + 1
    end do
  end subroutine
end module
program among
  use work
  implicit none
  integer :: a(4, 3), i, j
  ! expect: 1
  !$omp parallel do num_threads(2)
  do j = 1, 3
    ! expect: 3
    do concurrent (i = 1:4)
      a(i, j) = i*j
    end do
  end do
  !$omp parallel num_threads(2)
  !$omp single
  !$omp task shared(a)
  ! expect: 1
  do concurrent (i = 1:4)
    a(i, 1) = -a(i, 1)
  end do
  !$omp end task
  !$omp end single
  !$omp end parallel
  ! expect: 1
  !$omp target map(a)
  ! expect: 0
  do concurrent (i = 1:4)
    a(i, 2) = a(i, 2) + 1
  end do
  call on_device(a(:, 3))
  !$omp end target
#ifdef OFFLOAD
  !$omp target map(a)
#endif
  ! expect: 1
  do concurrent (i = 1:4)
    a(i, 2) = 2*a(i, 2)
  end do
#ifdef OFFLOAD
  !$omp end target
#endif
#ifdef MODERN
  ! expect: 1
  do concurrent (j = 1:3, i = 1:4)
#else
  do j = 1, 3
  do i = 1, 4
#endif
    a(i, j) = a(i, j) + 1
#ifndef MODERN
  end do
#endif
  end do
#ifndef MODERN
  ! expect: 0
  do concurrent (i = 1:4)
#else
  do i = 1, 4
#endif
    a(i, 1) = a(i, 1) + 1
  end do
  print '(i0)', sum(a)
end program
