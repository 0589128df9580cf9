! expect: error 9-11
program waves
  implicit none
  real :: eta(200)
  call calm()
  print *, eta(1)
contains
  subroutine calm()
    !$acc kernels copyout(eta)
    eta(:) = 0.0
    !$acc end parallel
  end subroutine
end program
