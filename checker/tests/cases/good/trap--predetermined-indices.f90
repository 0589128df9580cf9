! expect: none
subroutine rowsum(n, a, s)
  implicit none
  integer, parameter :: m = 8, wp = kind(1d0)
  integer :: n, i, j
  real(wp) :: a(m, n), s(n)
  !$omp parallel do default(none) shared(n, a, s)
  do j = 1, n
    block
      real(wp) :: part
      part = 0.0_wp
      do i = 1, m
        part = part + abs(a(i, j)) * real(i, kind=wp)
      end do
      s(j) = part
    end block
  end do
end subroutine
