! expect: error 9-9
subroutine any_negative(n, p, found)
  implicit none
  integer, intent(in) :: n
  real, intent(in) :: p(n)
  logical, intent(out) :: found
  integer :: i
  found = .false.
  !$omp parallel do reduction(+:found)
  do i = 1, n
    found = found .or. p(i) < 0.0
  end do
end subroutine
