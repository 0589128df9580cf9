/* A five-point stencil on arrays that stay on the device, with a reduction in each step. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 2000, STEPS = 150 };

int main(void) {
    double *a = calloc(N * N, sizeof *a), *b = calloc(N * N, sizeof *b), change = 0;
    for (int i = 0; i < N * N; i++) a[i] = b[i] = i % 97;
#pragma acc data copy(a[0 : N * N]) copyin(b[0 : N * N])
    for (int step = 0; step < STEPS; step++) {
        change = 0;
#pragma acc parallel loop collapse(2) reduction(+ : change)
        for (int j = 1; j < N - 1; j++)
            for (int i = 1; i < N - 1; i++) {
                int at = j * N + i;
                b[at] = 0.25 * (a[at - 1] + a[at + 1] + a[at - N] + a[at + N]);
                change += (b[at] - a[at]) * (b[at] - a[at]);
            }
#pragma acc parallel loop
        for (int at = 0; at < N * N; at++) a[at] = b[at];
    }
    printf("%g %g\n", change, a[N + 1]);
    free(a), free(b);
}
