subroutine update(a)
  use grid
  implicit none
  real :: a(9), t
  integer :: i
  !$omp parallel do
  do i = 1, 9
    t = a(i)
    a(i) = t * t
  end do
  !$acc parallel loop
  do i = 1, 9
    a(i) = alpha * cells%density(i)
  end do
end subroutine
