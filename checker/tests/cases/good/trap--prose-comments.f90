! expect: none
subroutine integrate(n, acc, vel)
  implicit none
  integer :: n, i
  real :: acc(n), vel(n)
  !acc is the acceleration
  ! acc data comes from the sensor file
  ! omp parallel regions are opened by the caller
  !!$omp parallel do
  do i = 2, n
    vel(i) = vel(i-1) + acc(i)   ! no !$omp simd here
  end do
  !!$omp end parallel do
  print *, '!$acc end kernels'
end subroutine
