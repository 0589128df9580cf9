! expect: warning 12-14
program last_step
  implicit none
  real, allocatable :: f(:)
  integer :: i
  allocate(f(64))
  !$acc enter data create(f)
  !$acc parallel loop present(f)
  do i = 1, 64
    f(i) = real(i)
  end do
  !$acc shutdown
  !$acc update self(f)
  !$acc exit data delete(f)
  print *, f(64)
end program
