! expect: warning 11-13
program age_cells
  implicit none
  integer :: age(1000)
  age = 0
  call tick()
  print *, age(1)
contains
  subroutine tick()
    integer :: c
    !$omp parallel private(c)
    do c = 1, size(age)
      age(c) = age(c) + 1
    end do
    !$omp end parallel
  end subroutine
end program
