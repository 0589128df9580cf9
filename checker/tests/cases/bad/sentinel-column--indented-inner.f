C expect: warning 6-6
      SUBROUTINE RELAX(N, M, U)
      INTEGER N, M, I, J
      REAL U(N,M)
      DO 20 J = 1, M
         !$OMP PARALLEL DO
         DO 10 I = 1, N
            U(I,J) = 0.5*U(I,J)
   10    CONTINUE
   20 CONTINUE
      END
