! expect: none
subroutine energy(n, v, e)
  implicit none
  integer :: n, i
  real :: v(n), e
  e = 0.0
  !$omp parallel masked taskloop simd num_threads(4) grainsize(256) simdlen(8) &
  !$omp if(parallel: n > 1000) if(taskloop: n > 500) if(simd: n > 8) reduction(+:e)
  do i = 1, n
    e = e + v(i)**2
  end do
end subroutine
