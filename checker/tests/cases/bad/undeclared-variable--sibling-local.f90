! expect: error 18-18
program heat
  implicit none
  real :: t(100)
  call start()
  call step()
  print *, t(1)
contains
  subroutine start()
    real :: t0
    t0 = 300.0
    t = t0
  end subroutine
  subroutine step()
    real :: dt
    integer :: i
    dt = 0.1
    !$omp parallel do firstprivate(t0)
    do i = 1, 100
      t(i) = t(i) + dt
    end do
  end subroutine
end program
