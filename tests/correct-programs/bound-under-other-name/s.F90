subroutine setup() bind(c, name="gpu_setup")
  real(8) :: f(100)
  common /field/ f
  bind(c, name="field") :: /field/
  !$acc kernels present(f)
  f = 0
  !$acc end kernels
end
