C expect: none
      SUBROUTINE ADDM(N, A, B)
      INTEGER N, I, J
      REAL A(N,N), B(N,N)
C$ACC KERNELS COPY(A) COPYIN(B)
      DO 20 J = 1, N
         DO 10 I = 1, N
            A(I,J) = A(I,J) + B(I,J)
   10    CONTINUE
   20 CONTINUE
C$ACC END KERNELS
      END
