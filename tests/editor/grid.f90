module grid
  implicit none
  type mesh
    real :: density(9)
  end type
  type(mesh) :: cells
  real :: alpha
end module
