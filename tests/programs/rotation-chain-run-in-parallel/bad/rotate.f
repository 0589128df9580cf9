      subroutine turn(jc)
      implicit none
      integer mk, jc, l
      parameter (mk = 40)
      real*8 hess, cs, sn, keep
      common /krylov/ hess(mk,mk), cs(mk), sn(mk)
!$acc parallel loop present(hess,cs,sn) num_gangs(1) ! MISTAKE
!$acc&  vector_length(32)
      do l = 1, jc-1 ! MISTAKE
         keep = hess(l,jc) ! MISTAKE
         hess(l,jc) = cs(l)*keep + sn(l)*hess(l+1,jc) ! MISTAKE
         hess(l+1,jc) = cs(l)*hess(l+1,jc) - sn(l)*keep ! MISTAKE
      enddo
!$acc end parallel loop
      end
