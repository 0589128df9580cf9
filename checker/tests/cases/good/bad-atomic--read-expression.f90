! expect: none
module progress
  implicit none
  integer :: done = 0
contains
  integer function upcoming()
    integer :: seen
    !$omp atomic read
    seen = done
    upcoming = seen + 1
  end function
end module
