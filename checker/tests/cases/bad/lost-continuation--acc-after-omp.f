C expect: warning 5-6
      SUBROUTINE SCALE2(N, A, B)
      INTEGER N, I
      REAL A(N), B(N)
C$OMP PARALLEL DO SHARED(A, B)
C$ACC&SCHEDULE(GUIDED)
      DO 30 I = 1, N
         A(I) = 2.0*B(I)
   30 CONTINUE
      RETURN
      END
