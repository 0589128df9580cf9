! expect: none
subroutine lookup(n, tab, y)
  implicit none
  integer, intent(in) :: n
  real, intent(in) :: tab(*)
  real, intent(out) :: y(n)
  integer :: i
  !$omp parallel do shared(tab)
  do i = 1, n
    y(i) = tab(i)
  end do
end subroutine
