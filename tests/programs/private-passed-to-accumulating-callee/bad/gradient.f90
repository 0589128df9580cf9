subroutine pair_gradient(n, pos, seed, grad)
  implicit none
  integer :: n, i, j
  real(8) :: pos(n), seed, grad(n), gap, gapbar
  !$omp parallel do default(shared) private(i, j, gap, gapbar) ! MISTAKE
  do i = 1, n
    do j = 1, n
      if (j == i) cycle
      gap = abs(pos(i) - pos(j))
      call soft_core_back(gap, gapbar, seed) ! MISTAKE
      grad(i) = grad(i) + gapbar*sign(1d0, pos(i) - pos(j)) ! MISTAKE
    end do
  end do
  !$omp end parallel do
end subroutine
