! expect: none
! Every line of these directives had its dollar sign blanked, to switch them off.
subroutine clear(a, n)
  integer :: n, i
  real :: a(n)
  ! acc enter data create(a)
  ! acc parallel present(a)
  ! acc loop gang
  do i = 1, n
    a(i) = 0
  end do
  ! acc end parallel
  ! acc exit data copyout(a)
end subroutine
