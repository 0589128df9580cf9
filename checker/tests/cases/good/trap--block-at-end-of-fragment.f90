! expect: none
!$omp task
block
  n = n + 1
end block
