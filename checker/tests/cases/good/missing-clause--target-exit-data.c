// expect: none
#include <stdlib.h>
double *pool_new(int n)
{
    double *p = malloc(n * sizeof *p);
#pragma omp target enter data map(alloc: p[0:n])
    return p;
}
void pool_free(double *p, int n)
{
#pragma omp target exit data map(delete: p[0:n])
    free(p);
}
