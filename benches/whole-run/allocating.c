/* The nanoseconds of a malloc and its free, for a small block and a large one, and of an empty region. Each is the
 * quickest of many rounds. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 5000, ROUNDS = 41 };
static void *volatile block;

int main(void) {
    const size_t sizes[] = {64, 65536};
    double best[] = {1e9, 1e9, 1e9};
    for (int round = 0; round < ROUNDS; round++)
        for (int kind = 0; kind < 3; kind++) {
            double start = omp_get_wtime();
            for (int i = 0; i < CALLS; i++) {
                if (kind < 2) {
                    free(block = malloc(sizes[kind]));
                    continue;
                }
#pragma omp critical
                block = NULL;
            }
            double each = (omp_get_wtime() - start) * 1e9 / CALLS;
            if (each < best[kind]) best[kind] = each;
        }
    printf("%.1f %.1f %.1f\n", best[0], best[1], best[2]);
}
