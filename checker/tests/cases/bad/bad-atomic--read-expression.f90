! expect: error 8-9
module progress
  implicit none
  integer :: done = 0
contains
  integer function upcoming()
    integer :: seen
    !$omp atomic read
    seen = done + 1
    upcoming = seen
  end function
end module
