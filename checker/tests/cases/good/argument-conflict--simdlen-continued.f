C expect: none
      SUBROUTINE INCR(N, X)
      INTEGER N, I
      REAL X(N)
C$OMP PARALLEL DO SIMD SAFELEN(4)
C$OMP&  SIMDLEN(4)
      DO 40 I = 1, N
         X(I) = X(I) + 1.0
   40 CONTINUE
      END
