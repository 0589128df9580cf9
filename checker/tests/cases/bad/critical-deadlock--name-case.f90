! expect: error 6-11
subroutine record(x, total, hits)
  implicit none
  real :: x, total
  integer :: hits
  !$omp critical (tally)
  total = total + x
  if (x > 0.0) then
    !$OMP CRITICAL (TALLY)
    hits = hits + 1
    !$OMP END CRITICAL (TALLY)
  end if
  !$omp end critical (tally)
end subroutine
