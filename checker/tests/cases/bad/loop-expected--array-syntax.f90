! expect: error 8-9
module state
  implicit none
contains
  subroutine euler(u, du, dt)
    real, intent(inout) :: u(:)
    real, intent(in) :: du(:), dt
    !$omp parallel do
    u(:) = u(:) + dt * du(:)
  end subroutine
end module
