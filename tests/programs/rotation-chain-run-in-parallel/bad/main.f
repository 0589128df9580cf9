      program main
      implicit none
      integer mk
      parameter (mk = 40)
      real*8 hess, cs, sn
      common /krylov/ hess(mk,mk), cs(mk), sn(mk)
      hess = 1d0
      cs = 0.6d0
      sn = 0.8d0
!$acc data copy(hess) copyin(cs,sn)
      call turn(mk)
!$acc end data
      print *, hess(mk,mk)
      end
