/* Loops whose bytes and operations are known. It prints the triad's own bandwidth. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef REAL
#define REAL double
#endif
#ifndef LENGTH
#define LENGTH 1000
#endif

struct shape { int columns; };
static REAL a[LENGTH], b[LENGTH], c[LENGTH];
static int calls;

static int next_length(void) { return ++calls; }

static void smooth(int rows, const struct shape *shape, const double *from, double *to) {
#pragma omp parallel default(none) shared(rows, shape, from, to) num_threads(3)
#pragma omp for /* stencil */
    for (int i = 1; i < rows - 1; i++)
        for (int j = 1; j < shape->columns - 1; j++) {
            int at = i * shape->columns + j;
            to[at] = 0.25 * (from[at - 1] + from[at + 1] + from[at - shape->columns] + from[at + shape->columns]);
        }
}

int main(void) {
    struct shape shape = {52};
    double *from = (double *)calloc(102 * 52, sizeof *from), *to = (double *)calloc(102 * 52, sizeof *to);
    double seconds = 0, sum = 0;
    for (int i = 0; i < LENGTH; i++) a[i] = b[i] = c[i] = 1;
    for (int pass = 0; pass < 20; pass++) {
        double start = omp_get_wtime();
#pragma omp parallel for /* triad */
        for (int i = 0; i < LENGTH; i++) a[i] = b[i] + 3 * c[i];
        seconds += omp_get_wtime() - start;
    }
    smooth(102, &shape, from, to);
    smooth(12, &shape, from, to);
    /* With no rows, the program never looks at the shape. */
    smooth(0, NULL, from, to);
#pragma omp parallel for reduction(+ : sum) /* arithmetic */
    for (int i = 99; i >= 0; i -= 7) {
        double x = from[i];
        for (int step = 0; step < 1000000; step++) x = x * 0.5 + 1;
        sum += x;
    }
#pragma omp parallel for num_threads(1) /* unknown */
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 2 - next_length() % 2; j++) to[j] = 0;
    printf("%.0f %d %.0f\n", 20 * 3.0 * sizeof a / seconds, calls, sum + (double)a[7]);
    return 0;
}
