! expect: error 8-8
module scratch
contains
  subroutine smooth(n, x)
    integer, intent(in) :: n
    real, intent(inout) :: x(n)
    real, allocatable :: work(:)
    !$omp threadprivate(work)
    work = 0.5 * x
    x = work
  end subroutine
end module
