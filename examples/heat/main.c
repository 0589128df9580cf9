/* This program has faults on purpose. docs/tutorial.md finds and mends them. */
#include <stdio.h>
#include <stdlib.h>

#include "heat.h"

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 0;
    if (n < 8 || n > 10000) {
        fprintf(stderr, "usage: heat N, for a plate of N by N cells, from 8 to 10000\n");
        return 2;
    }
    double *now = calloc(n * n, sizeof *now);
    double *next = calloc(n * n, sizeof *next);
    if (!now || !next) {
        perror("heat");
        return 1;
    }

#pragma acc data copyin(now[0:n*n]) create(next[0:n*n])
    {
        for (int step = 1; step <= 40; step++) {
            heat_top_edge(now, n, 20.0 + step);
            diffuse(now, next, n);
#pragma acc update self(now[0:n*n])
            if (step % 20 == 0) print_probe(now, n, step);
        }
        printf("mean temperature %.4f\n", mean_temperature(now, n));
    }
    free(now);
    free(next);
    return 0;
}
