! expect: warning 11-13
module limiter
  implicit none
contains
  subroutine clip(q, qref)
    real, intent(inout) :: q(:)
    real, intent(in) :: qref
    real :: cap
    integer :: i
    cap = 1.5 * qref
    !$acc parallel loop copy(q) private(cap)
    do i = 1, size(q)
      if (q(i) > cap) q(i) = cap
    end do
  end subroutine
end module
