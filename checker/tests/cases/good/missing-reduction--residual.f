C expect: none
      SUBROUTINE RESID(N, M, U, V, ERR)
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      DIMENSION U(N,M), V(N,M)
      ERR = 0.0D0
C$ACC PARALLEL LOOP COLLAPSE(2) COPYIN(U,V)
C$ACC&REDUCTION(MAX:ERR)
      DO 20 J = 1, M
      DO 10 I = 1, N
         ERR = DMAX1(ERR,
     &               DABS(U(I,J) - V(I,J)))
   10 CONTINUE
   20 CONTINUE
      END
