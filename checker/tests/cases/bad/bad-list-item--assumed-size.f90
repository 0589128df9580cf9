! expect: error 8-8
subroutine lookup(n, tab, y)
  implicit none
  integer, intent(in) :: n
  real, intent(in) :: tab(*)
  real, intent(out) :: y(n)
  integer :: i
  !$omp parallel do firstprivate(tab)
  do i = 1, n
    y(i) = tab(i)
  end do
end subroutine
