      subroutine turn(jc)
      implicit none
      integer mk, jc, l
      parameter (mk = 40)
      real*8 hess, cs, sn, keep
      common /krylov/ hess(mk,mk), cs(mk), sn(mk)
!$acc serial present(hess,cs,sn)
      do l = 1, jc-1
         keep = hess(l,jc)
         hess(l,jc) = cs(l)*keep + sn(l)*hess(l+1,jc)
         hess(l+1,jc) = cs(l)*hess(l+1,jc) - sn(l)*keep
      enddo
!$acc end serial
      end
