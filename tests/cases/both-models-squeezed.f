C flags: -fopenmp -std=legacy
C Both models on one loop, no blanks, a split name and Hollerith text.
      PROGRAMBOTH
      INTEGERV(4),I,J
      DO10I=1,4
   10 V(I)=0
C expect: 1
C$OMP PARALLEL DO NUM_THREADS(2)
C$ACC PARALLEL LOOP COPY(V)
      DO20I=1,4
      V(I)=V(I)+I
   20 CONTI
     &NUE
C$ACC END PARALLEL LOOP
C$OMP END PARALLEL DO
      DO 40 K=1,2
      DO 40 J=1,2
C expect: 4
C$OMP PARALLEL DO NUM_THREADS(2)
      DO 40 I=1,4
   40 V(I)=V(I)+J
C expect: 1
C$OMP PARALLEL DO NUM_THREADS(2)
      D O I=1,4
      V(I)=2*V(I)
      E N D D O; V(1) = 0                                               SEQ00010
      WRITE(*,30)V
   30 FORMAT(5HIT'S!,4I3)
      END
