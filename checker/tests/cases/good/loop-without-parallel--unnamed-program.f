C expect: none
      INTEGER I
      REAL TAB(360)
C$OMP PARALLEL
C$OMP DO
      DO 10 I = 1, 360
         TAB(I) = SIN(I*0.0174533)
   10 CONTINUE
C$OMP END PARALLEL
      WRITE (*,*) TAB(90)
      STOP
      END
