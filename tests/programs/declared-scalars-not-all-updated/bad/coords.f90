module coords
  use layout
  implicit none
contains
  real function east_of(i)
    !$acc routine seq
    integer, value :: i
    east_of = spacing_x*((tile_x - 1)*ncol + i) ! MISTAKE
  end function
  subroutine fill_east(x)
    real, intent(out) :: x(ncol)
    integer :: i
    !$acc parallel loop gang vector copyout(x) ! MISTAKE
    do i = 1, ncol
      x(i) = east_of(i) ! MISTAKE
    end do
  end subroutine
end module
