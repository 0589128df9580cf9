module m
  use iso_c_binding
  real(c_double), bind(c) :: field(100)
end module
subroutine upload()
  use m
  !$acc enter data create(field)
end
