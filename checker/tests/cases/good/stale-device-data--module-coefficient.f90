! expect: none
module gas
  implicit none
  real :: coef(2) = 0.0
  !$omp declare target(coef)
contains
  subroutine heat(n, e)
    integer :: n, i
    real :: e(n)
    coef(1) = 1.4
    coef(2) = 287.0
    !$omp target update to(coef)
    !$omp target teams distribute parallel do map(tofrom: e)
    do i = 1, n
      e(i) = coef(1) * e(i) + coef(2)
    end do
  end subroutine
end module
