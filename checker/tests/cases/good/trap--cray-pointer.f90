! expect: none
! A Cray POINTER statement declares its pointer, even under IMPLICIT NONE.
subroutine show(store)
  implicit none
  real :: store(4), view(4)
  pointer (address, view)
  address = loc(store)
  !$omp parallel firstprivate(address)
  print *, view(1)
  !$omp end parallel
end subroutine
