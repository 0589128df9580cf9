! expect: none
! A Cray pointee is wherever its pointer points, and each thread has its own pointer.
subroutine fill(a, n)
  integer :: n, i
  real :: a(n), view(1)
  pointer (address, view)
  !$omp parallel do private(address)
  do i = 1, n
    address = loc(a(i))
    view(1) = i
    a(i) = 2 * view(1)
  end do
end subroutine
