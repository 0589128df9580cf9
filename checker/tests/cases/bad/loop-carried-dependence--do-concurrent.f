C expect: warning 5-5
      SUBROUTINE SWEEP(N, M, U)
      REAL U(N, M)
      DO10CONCURRENT(J=1:M,I=2:N)
   10 U(I,J) = U(I,J) + U(I-1,J)
      END
