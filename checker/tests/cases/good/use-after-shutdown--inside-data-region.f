C expect: none
      SUBROUTINE LAST(N, A)
      INTEGER N, I
      REAL A(N)
C$ACC DATA COPY(A)
C$ACC PARALLEL LOOP
      DO 10 I = 1, N
         A(I) = A(I) + 1.0
   10 CONTINUE
C$ACC END DATA
C$ACC SHUTDOWN
      END
