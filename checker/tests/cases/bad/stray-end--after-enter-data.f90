! expect: error 12-12
subroutine offset(n, z)
  implicit none
  integer :: n, i
  real :: z(n)
  !$acc enter data copyin(z)
  !$acc parallel loop present(z)
  do i = 1, n
    z(i) = z(i) + 1.0
  end do
  !$acc exit data copyout(z)
  !$acc end data
end subroutine
