      program p
      real a(100)
      a = 0
      call todev(a)
      call work(a)
      end
      subroutine work(a)
      real a(100)
!$acc parallel loop present(a)
      do i=1,100
        a(i)=i
      enddo
      return
      entry todev(a)
!$acc enter data copyin(a)
      end
