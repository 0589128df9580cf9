C expect: error 4-7
      SUBROUTINE SHIFT(N, A, S)
      REAL A(N), S
      IF (S .EQ. 0.0) GO TO 80
C$ACC PARALLEL LOOP COPY(A)
      DO 85 I = 1, N
   80    A(I) = A(I) + S
   85 CONTINUE
C$ACC END PARALLEL LOOP
   90 RETURN
      END
