void team_(void) {
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#endif
  for (int i = 0; i < 2; i++) {
#pragma omp task
    ; _Pragma("omp taskwait")
  } }