C expect: error 6-8
      SUBROUTINE BIGGST(N, A, BIG)
      REAL A(N), BIG
C$OMP PARALLEL DO
      DO I = 1, N
C$OMP CRITICAL
         IF (A(I) .GT. BIG) BIG = A(I)
      END DO
C$OMP END PARALLEL DO
      END
