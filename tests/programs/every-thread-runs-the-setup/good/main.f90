program main
  use omp_lib
  use sponge
  implicit none
  integer, parameter :: ne = 600
  real(8) :: pres(nlev), col(nlev, ne)
  integer :: k, first, last
  pres = [(10d0*k, k = 1, nlev)]
  col = 1
  !$omp parallel default(shared) private(first, last)
  first = ne*omp_get_thread_num()/omp_get_num_threads() + 1
  last = ne*(omp_get_thread_num() + 1)/omp_get_num_threads()
  call sponge_init(pres, col, first, last)
  !$omp end parallel
  print *, top_layers, sum(col)
end program
