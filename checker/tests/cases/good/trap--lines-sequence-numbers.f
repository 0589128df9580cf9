C expect: none
      SUBROUTINE RELAX(N, M, U)                                         RLX00000
      REAL U(N,M)                                                       RLX00010
C$OMP PARALLEL DO COLLAPSE(2)                                           RLX00020
C$OMP&PRIVATE(T)                                                        RLX00030
      DO 10 J = 1, M                                                    RLX00040
      DO 10 I = 1, N                                                    RLX00050
         T = U(I,J)                                                     RLX00060
   10 U(I,J) = T*T                                                      RLX00070
C$OMP END PARALLEL DO                                                   RLX00080
      END                                                               RLX00090
