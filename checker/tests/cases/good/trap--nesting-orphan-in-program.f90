! expect: none
program driver
  implicit none
  real :: a(100)
  !$omp parallel
  call fill()
  !$omp end parallel
  print *, a(100)
contains
  subroutine fill()
    integer :: i
    !$omp do
    do i = 1, 100
      a(i) = i
    end do
  end subroutine
end program
