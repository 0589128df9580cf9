module density
  implicit none
contains
  subroutine weigh(nb, ns, filling, orb, scaled)
    integer, intent(in) :: nb, ns
    real(8), intent(in) :: filling(ns), orb(nb, ns)
    real(8), intent(inout) :: scaled(nb, ns)
    integer :: s, b
    !$omp parallel private(b)
    !$omp do collapse(2) ! MISTAKE
    do s = 1, ns ! MISTAKE
      if (filling(s) < 1d-8) cycle ! MISTAKE
      do b = 1, nb ! MISTAKE
        scaled(b, s) = orb(b, s)*sqrt(filling(s))
      end do
    end do
    !$omp end do
    !$omp end parallel
  end subroutine
end module
