C expect: warning 6-8
      subroutine square(n, x, y)
      implicit none
      integer n, i
      real*8 x(n), y(n)
!$acc parallel loop
!$acc+  copyin(x)
!$omp+  copyout(y)
      do i = 1, n
         y(i) = x(i)**2
      end do
      end
