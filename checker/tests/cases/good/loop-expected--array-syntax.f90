! expect: none
module state
  implicit none
contains
  subroutine euler(u, du, dt)
    real, intent(inout) :: u(:)
    real, intent(in) :: du(:), dt
    !$omp parallel workshare
    u(:) = u(:) + dt * du(:)
    !$omp end parallel workshare
  end subroutine
end module
