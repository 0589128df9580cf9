// expect: none
// Negating an unsigned constant gives a positive number: 64 here.
void work(void);
void run(void) {
#pragma omp parallel num_threads(-4294967232u)
  work();
}
