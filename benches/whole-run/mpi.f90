subroutine fortran_sends(calls)
  use mpi
  implicit none
  integer, intent(in) :: calls
  integer :: i, error
  double precision :: out(1) = 0
  do i = 1, calls
    call MPI_Send(out, 1, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error)
  end do
end subroutine
