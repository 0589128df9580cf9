! expect: none
program select_device
  implicit none
  real :: a(16)
  integer :: i
  !$acc init device_num(0)
  !$acc set device_num(0)
  !$acc parallel loop copyout(a) device_type(*) vector_length(32)
  do i = 1, 16
    a(i) = i
  end do
  !$acc shutdown
  print *, a
end program
