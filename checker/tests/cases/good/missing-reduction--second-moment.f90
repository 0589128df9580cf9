! expect: none
module stats
  implicit none
  type :: series
    real(8), allocatable :: v(:)
  end type
contains
  function variance(s) result(var)
    type(series), intent(in) :: s
    real(8) :: var, m1, m2
    integer :: i
    m1 = 0; m2 = 0
    !$omp parallel do default(shared) &
    !$omp   reduction(+:m1, m2)
    do i = 1, size(s%v)
      m1 = m1 + s%v(i)
      m2 = s%v(i)**2 + m2
    end do
    var = m2 / size(s%v) - (m1 / size(s%v))**2
  end function
end module
