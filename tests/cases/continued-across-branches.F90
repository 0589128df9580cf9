! flags: -fopenmp -DEXTRA
! Preprocessor lines inside a directive and a statement, and a region whose two ends have their own guards.
program across
  implicit none
  integer :: i, s, t
  s = 0; t = 0
#if defined(EXTRA) && defined(_OPENMP)
  ! expect: 1
  !$omp parallel &
#ifdef EXTRA
  !$omp reduction(+:t) &
#endif
  !$omp num_threads(2)
#endif
  t = t + 1
  ! expect: 2
  !$omp do reduction(+:s)
  do i = 1, &
#ifdef EXTRA
    4
#else
    2
#endif
    s = s + i
  end do
#ifdef EXTRA
  !$omp end do
  t = t + __LINE__
  !$omp end parallel
#endif
  print '(3(i0,1x))', s, t, __LINE__
end program
