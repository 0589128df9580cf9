// expect: none
// A loop of one iteration has nothing to race with.
int probe(void);
int once(void) {
  int result = 0;
#pragma omp target teams distribute map(tofrom: result)
  for (int i = 0; i < 1; i++)
    result = probe();
  return result;
}
