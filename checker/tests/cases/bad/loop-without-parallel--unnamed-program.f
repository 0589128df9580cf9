C expect: warning 4-6
      INTEGER I
      REAL TAB(360)
C$OMP DO
      DO 10 I = 1, 360
         TAB(I) = SIN(I*0.0174533)
   10 CONTINUE
      WRITE (*,*) TAB(90)
      STOP
      END
