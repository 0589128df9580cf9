C expect: none
      PROGRAM RAMP
      INTEGER N, I, IQA, IQB
      PARAMETER (N = 1000, IQA = 1, IQB = 2)
      REAL A(N)
C$ACC KERNELS COPYOUT(A) ASYNC(IQA)
      DO 10 I = 1, N
         A(I) = 0.1*I
   10 CONTINUE
C$ACC END KERNELS
C$ACC WAIT(IQA)
      WRITE (6,*) A(1), A(N)
      END
