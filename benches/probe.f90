! The Fortran half of probe.c.
subroutine fortran_regions(calls)
  implicit none
  integer, intent(in) :: calls
  integer :: i
  do i = 1, calls
    call accinst_start_timer('4fortran fortran_regions: omp critical [{benches/probe.f90} {4}]')
    call accinst_stop('4fortran')
  end do
end subroutine
