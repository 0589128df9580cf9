C expect: none
      SUBROUTINE ROT(N, X, Y)
      REAL X(N), Y(N), TEMP
C$OMP PARALLEL DO PRIVATE(I, TEMP)
C$OMP& shared(n, x, y)
      DO 10 I = 1, N
         TEMP = X(I)
         X(I) = Y(I)
         Y(I) = -TEMP
   10 CONTINUE
      END
