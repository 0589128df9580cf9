! expect: none
subroutine offset(n, z, dz)
  implicit none
  integer :: n, i
  real :: z(n), dz
  !$omp target parallel do map(tofrom: z)
  do i = 1, n
    z(i) = z(i) + dz
  end do
end subroutine
