! flags: -fopenmp
! The output is the same whether or not OMP_CANCELLATION is set.
program cancelling
  implicit none
  integer :: k, arrived
  arrived = 0
  do k = 1, 3
    ! expect: 3
    !$omp parallel num_threads(2)
    !$omp atomic
    arrived = arrived + 1
    ! expect: 6
    !$omp barrier
    !$omp cancel parallel if (k == 2)
    !$omp end parallel
  end do
  print '(i0)', arrived
end program
