! expect: none
module consts
  integer, parameter :: rank = 2
  real :: gravity = 9.81
end module
subroutine weigh(n, w)
  use consts, only: levels => rank, g => gravity
  dimension w(n, n)
  call inner()
contains
  subroutine inner()
    !$omp parallel do collapse(levels) private(tmp) shared(w, g, n)
    do j = 1, n
      do i = 1, n
        tmp = w(i, j) * g
        w(i, j) = tmp
      end do
    end do
  end subroutine
end subroutine
