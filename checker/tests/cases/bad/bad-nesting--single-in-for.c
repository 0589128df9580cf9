// expect: error 7-11
#include <stdio.h>
void sweep(int n, double *u)
{
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < n; i++) {
            u[i] *= 0.5;
            if (i % 1000 == 0) {
#pragma omp single
                printf("at %d\n", i);
            }
        }
    }
}
