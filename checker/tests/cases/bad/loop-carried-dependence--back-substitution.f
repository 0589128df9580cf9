C expect: warning 6-8
      SUBROUTINE BACKS(N, M, C, X)
      INTEGER N, M, I, J
      REAL C(N), X(N,M)
      DO 20 J = 1, M
C$OMP PARALLEL DO
         DO 10 I = N-1, 1, -1
            X(I,J) = X(I,J) - C(I)*X(I+1,J)
   10    CONTINUE
   20 CONTINUE
      END
