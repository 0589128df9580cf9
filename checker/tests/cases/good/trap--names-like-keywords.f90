! expect: none
subroutine odd_names(static, shared, nowait)
  implicit none
  integer :: static, do
  real :: shared(static), nowait, end, exit
  !$omp parallel do shared(shared, nowait), private(end, exit), schedule(static, static)
  do do = 1, static
    end = shared(do)
    exit = end * nowait
    shared(do) = exit
  end do
end subroutine
