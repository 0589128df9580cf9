/* About 0.1 s of work in three parallel loops. The argument is the amount of work, in percent. */
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 4096, STEPS = 2 };
static double field[CELLS];

static double relax(double value, int sweeps) {
  for (int sweep = 0; sweep < sweeps; sweep++) value = 0.5 * (value + 2.0 / (value + 1.0));
  return value;
}

int main(int count, char **arguments) {
  int percent = count > 1 ? atoi(arguments[1]) : 100;
  double sum = 0;
  for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
    for (int cell = 0; cell < CELLS; cell++) field[cell] = relax(field[cell] + cell, 12 * percent);
#pragma omp parallel for
    for (int cell = 0; cell < CELLS; cell++) field[cell] = relax(field[cell] + step, 6 * percent);
#pragma omp parallel for reduction(+ : sum)
    for (int cell = 0; cell < CELLS; cell++) sum += relax(field[cell], 2 * percent);
  }
  printf("%g\n", sum);
  return 0;
}
