! expect: warning 9-14
subroutine normalise(np, pos, dir)
  implicit none
  integer, intent(in) :: np
  real, intent(in) :: pos(3, np)
  real, intent(out) :: dir(3, np)
  real :: d(3)
  integer :: p
  !$acc parallel loop gang vector copyin(pos) copyout(dir)
  do p = 1, np
    d(1) = pos(1, p) - 0.5
    d(2) = pos(2, p) - 0.5
    d(3) = pos(3, p)
    dir(:, p) = d / sqrt(d(1)**2 + d(2)**2 + d(3)**2)
  end do
end subroutine
