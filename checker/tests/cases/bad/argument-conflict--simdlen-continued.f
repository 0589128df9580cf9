C expect: error 5-6
      SUBROUTINE INCR(N, X)
      INTEGER N, I
      REAL X(N)
C$OMP PARALLEL DO SIMD SAFELEN(4)
C$OMP&  SIMDLEN(16)
      DO 40 I = 1, N
         X(I) = X(I) + 1.0
   40 CONTINUE
      END
