! expect: none
subroutine tally(n, k, total)
  implicit none
  integer :: n, k(n), total
  !$omp parallel
  block
    integer :: i
    !$omp do
    do i = 1, n
      !$omp atomic update
      total = total + k(i)
    end do
  end block
end subroutine
