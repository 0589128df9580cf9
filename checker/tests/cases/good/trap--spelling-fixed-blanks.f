C expect: none
      SUBROUTINE TOTAL(N, A, S UM)
      REAL A(N)
      SUM = 0.0
*$OMP PARALLELDO PRI VATE(T)
C     the running sum
c$omp1REDUC
c$omp2TION(+:S U M)
      DO10I=1,N
         T = A(I)
         SUM = SUM + T*T
   10 CONTINUE
C$OMP ENDPARALLEL DO
      END
