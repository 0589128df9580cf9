module wall
  implicit none
contains
  subroutine wall_model(n, nz, u, visc)
    integer, intent(in) :: n, nz
    real, intent(inout) :: u(n, nz)
    real :: mean(nz), visc(nz), carry, s
    integer :: i, k
    !$acc data present(u, visc) create(mean) ! MISTAKE
    !$acc parallel loop gang private(s)
    do k = 1, nz
      s = 0
      !$acc loop vector reduction(+:s)
      do i = 1, n
        s = s + u(i, k)
      end do
      mean(k) = s/n
    end do
    !!! !$acc parallel loop
    carry = 0
    do k = 1, nz - 1 ! MISTAKE
      visc(k + 1) = 0.1*mean(k) + 0.5*carry ! MISTAKE
      carry = visc(k + 1)*mean(k + 1) ! MISTAKE
    end do
    !$acc parallel loop collapse(2) ! MISTAKE
    do k = 2, nz
      do i = 1, n
        u(i, k) = u(i, k)*(1 - visc(k)) ! MISTAKE
      end do
    end do
    !$acc end data
  end subroutine
end module
