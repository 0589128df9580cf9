! expect: warning 9-9
module physics
  implicit none
contains
  subroutine cool(temp, rate)
    real, intent(inout) :: temp(:)
    real, intent(in) :: rate
    integer :: k
    ! $omp parallel do schedule(static)
    do k = 1, size(temp)
      temp(k) = temp(k) * (1.0 - rate)
    end do
  end subroutine
end module
