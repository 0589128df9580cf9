C expect: none
      SUBROUTINE BACKS(N, M, C, X)
      INTEGER N, M, I, J
      REAL C(N), X(N,M)
C$OMP PARALLEL DO
      DO 20 J = 1, M
         DO 10 I = N-1, 1, -1
            X(I,J) = X(I,J) - C(I)*X(I+1,J)
   10    CONTINUE
   20 CONTINUE
      END
