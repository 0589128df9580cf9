C expect: error 5-7
      SUBROUTINE COMB(N, A, B)
      REAL A(N), B(N)
C$OMP PARALLEL
C$OMP WORKSHARE
      A = A + B
      WRITE (*,*) A(1)
      B = 0.0
C$OMP END WORKSHARE
C$OMP END PARALLEL
      END
