! expect: none
program waves
  implicit none
  real :: eta(200)
  call calm()
  print *, eta(1)
contains
  subroutine calm()
    !$acc kernels copyout(eta)
    eta(:) = 0.0
    !$acc end kernels
  end subroutine
end program
