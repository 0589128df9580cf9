! expect: none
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
    !$acc end data
  end subroutine
end module
