! expect: none
subroutine diffuse(n, t)
  implicit none
  integer :: n, i
  real :: t(n)
  real, allocatable :: old(:)
  allocate(old(n))
  old = t
  !$omp target enter data map(to: old)
  !$omp target teams distribute parallel do map(tofrom: t)
  do i = 2, n - 1
    t(i) = 0.5 * (old(i-1) + old(i+1))
  end do
  !$omp target exit data map(delete: old)
  deallocate(old)
end subroutine
