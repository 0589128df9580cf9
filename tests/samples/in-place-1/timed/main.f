! Instrumented; `accinst strip` undoes it. ! accinst format 1
# 1
      PROGRAM P
!$    call accinst_start('2IvfRPdy', ! accinst
!$   &'p: omp parallel do [{timed/main.f} {2}]') ! accinst
# 2
C$OMP PARALLEL DO NUM_THREADS(2)
      DO I = 1, 2
      END DO;
!$    call accinst_stop('2IvfRPdy') ! accinst joins 0 13
# 4
              CALL TEAM
      END
