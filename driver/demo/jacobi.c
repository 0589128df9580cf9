/* Jacobi iteration for Laplace's equation on a square plate whose top edge is hot.
 * Usage: jacobi [STEPS] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1024, STEPS_PER_CHECK = 5 };

static double plate[N][N], next[N][N];

static void initialise(void) {
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) plate[i][j] = next[i][j] = i == 0 ? 100.0 : 0.0;
}

static void sweep(void) {
#pragma omp parallel for
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            next[i][j] = 0.25 * (plate[i - 1][j] + plate[i + 1][j] + plate[i][j - 1] + plate[i][j + 1]);
}

static double residual(void) {
    double sum = 0.0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++) sum += (next[i][j] - plate[i][j]) * (next[i][j] - plate[i][j]);
    return sqrt(sum) / N;
}

/* Swapping two pointers would do. The profile shows what this copy costs instead. */
static void copy_back(void) {
#pragma omp parallel for
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++) plate[i][j] = next[i][j];
}

int main(int argc, char **argv) {
    int steps = argc > 1 ? atoi(argv[1]) : 8000;
    double change = 0.0;
    initialise();
    for (int step = 1; step <= steps; step++) {
        sweep();
        if (step % STEPS_PER_CHECK == 0) change = residual();
        copy_back();
        if (step % 500 == 0 || step == steps) printf("step %5d  change %.6f\n", step, change);
    }
    return 0;
}
