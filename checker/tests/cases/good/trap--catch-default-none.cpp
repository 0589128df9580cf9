// expect: none
// The handler declares its own `code` inside the region.
void step(int);
void run(int code) {
  step(code);
#pragma omp parallel default(none)
  {
    try {
      step(0);
    } catch (int code) {
      step(code);
    }
  }
}
