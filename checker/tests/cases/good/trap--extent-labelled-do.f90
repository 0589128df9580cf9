! expect: none
subroutine once(n, a)
  integer :: n, i
  real :: a(n)
  !$acc parallel loop copy(a)
  do 10 i = 1, n
    a(i) = a(i) + 1.0
10 continue
  !$acc set default_async(1)
  if (n < 10) return
  !$acc shutdown
end subroutine
