C expect: error 4-5
      SUBROUTINE ZERO2(M, N, A)
      REAL A(M,N)
*$OMP PARALLEL DO PRIVATE(I,J)
*$OMP+ PROC_BIND(SCATTER)
      DO 30 J = 1, N
      DO 30 I = 1, M
         A(I,J) = 0.0
   30 CONTINUE
      END
