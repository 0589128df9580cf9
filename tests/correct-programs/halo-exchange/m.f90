module h
  use mpi
contains
  subroutine exchange(u, n, sb, rb)
    real :: u(0:n+1,n), sb(n), rb(n)
    integer :: req(2)
    call mpi_irecv(rb, n, mpi_real, 0, 0, mpi_comm_world, req(1), ierr)
    !$acc parallel loop present(u, sb) async(1)
    do j = 1, n
      sb(j) = u(1,j)
    end do
    !$acc update host(sb) async(1)
    !$acc wait(1)
    call mpi_isend(sb, n, mpi_real, 0, 0, mpi_comm_world, req(2), ierr)
    call mpi_waitall(2, req, mpi_statuses_ignore, ierr)
    !$acc update device(rb) async(1)
    !$acc parallel loop present(u, rb) async(1)
    do j = 1, n
      u(n+1,j) = rb(j)
    end do
    !$acc wait(1)
  end subroutine
end module
program p
  use h
  real :: u(0:11,10), sb(10), rb(10)
  u = 0
  !$acc data copy(u) create(sb, rb)
  do it = 1, 10
    call exchange(u, 10, sb, rb)
  end do
  !$acc end data
end
