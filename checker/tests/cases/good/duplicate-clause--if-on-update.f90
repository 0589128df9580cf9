! expect: none
subroutine upload(n, q, on_gpu, dirty)
  implicit none
  integer, intent(in) :: n
  real, intent(in) :: q(n)
  logical, intent(in) :: on_gpu, dirty
  if (n > 0) then
    !$acc update device(q) if(on_gpu .and. dirty)
  end if
end subroutine upload
