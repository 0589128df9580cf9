C expect: warning 5-7
      SUBROUTINE BUMP(N, K)
      INTEGER N, K(N), I
C$OMP PARALLEL SHARED(K, N)
C$OMP PARALLEL DO
      DO 10 I = 1, N
         K(I) = K(I) + 1
   10 CONTINUE
C$OMP END PARALLEL
      RETURN
      END
