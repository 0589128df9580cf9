! expect: error 7-12
module solver
contains
  subroutine halve(u)
    real :: u(:)
    integer :: i
    !$acc data copy(u)
    !$acc parallel loop
    do i = 1, size(u)
      u(i) = 0.5 * u(i)
    end do
  end subroutine
end module
