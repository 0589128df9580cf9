! expect: error 9-9
subroutine send_halo(n, buf, direct)
  implicit none
  integer :: n
  real :: buf(n)
  logical :: direct
  external :: post_send
  !$acc data copyin(buf)
  !$acc host_data if(direct)
  call post_send(buf, n)
  !$acc end host_data
  !$acc end data
end subroutine
