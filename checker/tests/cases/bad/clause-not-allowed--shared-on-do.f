C expect: error 5-6
      SUBROUTINE ADDV(N, A, B)
      DOUBLE PRECISION A(N), B(N)
!$OMP PARALLEL
!$OMP DO PRIVATE(I)
!$OMP&   SHARED(A, B)
      DO 20 I = 1, N
   20 A(I) = A(I) + B(I)
!$OMP END PARALLEL
      RETURN
      END
