module own
  implicit none
  interface fetch
    module procedure fetch_int
  end interface
contains
  subroutine fetch_int(k)
    integer :: k(:)
    print *, k(1)
  end subroutine
end module
program p
  use own
  use fetchers_of_reals
  implicit none
  real :: a(100)
  integer :: i
  a = 0
  !$acc data copyin(a)
  !$acc parallel loop present(a)
  do i = 1, 100
    a(i) = i
  end do
  call fetch(a)
  print *, a(1)
  !$acc end data
end
