! flags: -fopenmp -std=f2018
! Constructs on a BLOCK with no END directive, under IMPLICIT NONE (EXTERNAL), in a submodule.
module api
  implicit none
  interface
    module subroutine count_up(n)
      integer, intent(inout) :: n
    end subroutine
  end interface
end module
submodule (api) body
  implicit none (type, external)
contains
  module procedure count_up
    ! expect: 1
    !$omp parallel num_threads(2)
    block
      ! expect: 2
      !$omp task shared(n)
      block
        ! expect: 2
        !$omp critical
        n = n + 1
        !$omp end critical
      end block
      ! expect: 2
      !$omp taskgroup
      block
        continue
      end block
    end block
    n = 10*n
  end procedure
end submodule
program blocks
  use api
  implicit none (type, external)
  integer :: n
  n = 0
  call count_up(n)
  print '(i0)', n
end program
