// expect: none
// The handler's `i` is a variable of its own.
void step(int);
void run(int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    try {
      step(i);
    } catch (int i) {
      i = -i;
      step(i);
    }
  }
}
