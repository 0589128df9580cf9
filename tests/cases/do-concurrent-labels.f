C flags: -std=legacy
C DO CONCURRENT in fixed form, with labels and without blanks.
      PROGRAM LABELS
      INTEGER A(4,3), I, J, K
C expect: 1
      DOCONCURRENT(I=1:4,J=1:3)
         A(I,J) = I + J
      ENDDO
C expect: 1
      DO 10 CON CUR
     1RENT (I = 1:4)
   10 A(I,1) = 2*A(I,1)
      DO 20 J = 1, 3
C expect: 3
      DO 20, CONCURRENT (I = 1:4)
         A(I,J) = A(I,J) + 1
   20 CONTINUE
      K = 0
C expect: 2
   30 DO 40 CONCURRENT (J = 1:3)
C expect: 0
      DO 40 CONCURRENT (I = 1:4)
         A(I,J) = A(I,J) + K
   40 CONTINUE
      K = K + 1
      IF (K .LT. 2) GO TO 30
      WRITE (*,'(I4)') SUM(A)
      END
