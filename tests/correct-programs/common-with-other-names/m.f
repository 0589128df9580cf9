      program p
      common /f/ a(100)
      call setup
!$acc parallel loop present(a)
      do i=1,100
        a(i)=i
      enddo
      end
      subroutine setup
      common /f/ u(100)
      u = 0
!$acc enter data copyin(u)
      end
