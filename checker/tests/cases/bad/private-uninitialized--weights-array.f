C expect: warning 7-9
      SUBROUTINE BLUR(N, A, B)
      INTEGER N, I
      REAL A(N), B(N), W(2)
      W(1) = 0.25
      W(2) = 0.50
C$OMP PARALLEL DO PRIVATE(W)
      DO 10 I = 2, N-1
         B(I) = W(1)*(A(I-1) + A(I+1)) + W(2)*A(I)
   10 CONTINUE
      END
