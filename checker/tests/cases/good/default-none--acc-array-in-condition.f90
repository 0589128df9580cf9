! expect: none
subroutine apply_mask(n, land, sst)
  implicit none
  integer :: n, i
  logical :: land(n)
  real :: sst(n)
  !$acc parallel loop default(none) firstprivate(n) &
  !$acc   copy(sst) copyin(land)
  do i = 1, n
    if (land(i)) sst(i) = 0.0
  end do
end subroutine
