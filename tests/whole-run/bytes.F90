! For two ranks, with BINDING set to 77, 90 or 2008. After each call of MPI come its calls and its bytes, summed over both.
program bytes
#if BINDING == 2008
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: world
#elif BINDING == 90
  use mpi
  implicit none
  integer :: requests(2), world
#else
  implicit none
  include 'mpif.h'
  integer :: requests(2), world
#endif
  double precision, asynchronous :: out(100) = 1, in(100)
  integer :: rank, other, error, step
  call MPI_Init(error) ! expect: 2 0
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  other = 1 - rank
  do step = 1, 4
    call MPI_Irecv(in, 100, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, requests(1), error) ! expect: 8 640
    call MPI_Isend(out, 10, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, requests(2), error) ! expect: 8 640
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error) ! expect: 8 0
  end do
  call MPI_Sendrecv(out,1,MPI_REAL8,other,0,in,9,MPI_REAL8,other,0,MPI_COMM_WORLD,MPI_STATUS_IGNORE,error) ! expect: 2 32
  call MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error) ! expect: 2 48
  call MPI_Bcast(out, 5, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, error) ! expect: 2 80
  world = MPI_COMM_WORLD
  ! gfortran gives these the line of the program, of the IF and of the ELSE IF.
  call MPI_Barrier(world, error) ! expect: 2 0
  call MPI_Barrier(world, & ! expect: 2 0
                   error)
  if (rank == 0) then
    call MPI_Barrier(world, error) ! expect: 1 0
    out(2) = error
  else if (rank == 1) then
    call MPI_Barrier(world, other) ! expect: 1 0
    out(3) = other
  end if
  if (out(1) /= 2 .or. error /= 0) print *, 'the result is wrong'
  call MPI_Finalize(error) ! expect: 2 0
end program
