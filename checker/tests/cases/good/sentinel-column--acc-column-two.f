C expect: none
      subroutine axpy(n, alpha, x, y)
      implicit none
      integer n, i
      double precision alpha, x(n), y(n)
!$acc parallel loop copyin(x) copy(y)
      do i = 1, n
         y(i) = y(i) + alpha*x(i)
      enddo
      return
      end
