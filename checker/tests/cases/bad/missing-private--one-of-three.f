C expect: warning 5-11
      SUBROUTINE POTENT(N, X, Y, PHI)
      IMPLICIT REAL*8 (A-H,O-Z)
      DIMENSION X(N), Y(N), PHI(N)
C$OMP PARALLEL DO
C$OMP&PRIVATE(DX, DY)
      DO 100 I = 1, N
         DX = X(I) - 1.0D0
         DY = Y(I) + 1.0D0
         R2 = DX*DX + DY*DY
         PHI(I) = 1.0D0/SQRT(R2 + 1.0D-9)
  100 CONTINUE
      END
