! expect: none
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
  !$acc update self(f)
  !$acc exit data delete(f)
  !$acc shutdown
  print *, f(64)
end program
