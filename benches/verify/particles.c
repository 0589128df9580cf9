/* Particles in a field: indirect subscripts, mathematics, and an update in each step. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 2000000, CELLS = 100000, STEPS = 60 };

int main(void) {
    double *x = malloc(N * sizeof *x), *v = calloc(N, sizeof *v), *field = malloc(CELLS * sizeof *field);
    for (int i = 0; i < N; i++) x[i] = (i * 7919.0) / N;
#pragma omp target data map(tofrom : x[0:N], v[0:N]) map(alloc : field[0:CELLS])
    for (int step = 0; step < STEPS; step++) {
        for (int cell = 0; cell < CELLS; cell++) field[cell] = sin(cell + step);
#pragma omp target update to(field[0:CELLS])
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++) {
            v[i] += 0.1 * field[(unsigned)fabs(x[i] * 100) % CELLS] * exp(-v[i] * v[i]);
            x[i] += v[i];
        }
    }
    printf("%g\n", x[N / 2]);
    free(x), free(v), free(field);
}
