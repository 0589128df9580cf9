C expect: none
      subroutine eos(n, density, energy, pressure)
      implicit none
      integer n, i
      real density(n), energy(n), pressure(n)
!$acc parallel loop gang vector copyin(density(1:n)) copyin(energy(1:n))
!$acc& copyout(pressure)
      do i = 1, n
         pressure(i) = 0.4*density(i)*energy(i)
      end do
      end
