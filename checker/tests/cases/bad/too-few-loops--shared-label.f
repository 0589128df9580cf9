C expect: error 5-8
      SUBROUTINE COPY3(L, M, N, A, B)
      REAL A(L,M,N), B(L,M,N)
      INTEGER J, K
C$OMP PARALLEL DO COLLAPSE(3)
      DO 60 K = 1, N
      DO 60 J = 1, M
         A(:,J,K) = B(:,J,K)
   60 CONTINUE
      END
