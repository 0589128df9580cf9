C expect: none
      SUBROUTINE COMB(N, A, B)
      REAL A(N), B(N)
C$OMP PARALLEL
C$OMP WORKSHARE
      A = A + B
      B = 0.0
C$OMP END WORKSHARE
C$OMP END PARALLEL
      WRITE (*,*) A(1)
      END
