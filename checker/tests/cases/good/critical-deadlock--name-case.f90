! expect: none
subroutine record(x, total, hits)
  implicit none
  real :: x, total
  integer :: hits
  !$omp critical (tally)
  total = total + x
  if (x > 0.0) then
    !$OMP CRITICAL (COUNTS)
    hits = hits + 1
    !$OMP END CRITICAL (COUNTS)
  end if
  !$omp end critical (tally)
end subroutine
