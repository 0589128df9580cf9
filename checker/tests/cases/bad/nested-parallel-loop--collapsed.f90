! expect: warning 8-11
subroutine warm(t, q)
  implicit none
  real, intent(inout) :: t(:, :)
  real, intent(in) :: q
  integer :: i, j
  !$omp parallel default(shared) private(i, j)
  !$omp parallel do collapse(2)
  do j = 1, size(t, 2)
    do i = 1, size(t, 1)
      t(i, j) = t(i, j) + q
    end do
  end do
  !$omp end parallel do
  !$omp end parallel
end subroutine
