! flags: -fopenmp
! Undeclared variables that first appear in a task, in its clauses or only in its body.
! expect: 1
!$omp task shared(n)
n = 8
!$omp end task
!$omp taskwait
! expect: 1
!$omp parallel num_threads(1)
! expect: 1
!$omp task
m = n + 1
!$omp end task
!$omp end parallel
print '(2i2)', n, m
end
