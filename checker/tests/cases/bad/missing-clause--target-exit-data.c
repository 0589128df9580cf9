// expect: error 11-11
#include <stdlib.h>
double *pool_new(int n)
{
    double *p = malloc(n * sizeof *p);
#pragma omp target enter data map(alloc: p[0:n])
    return p;
}
void pool_free(double *p, int n)
{
#pragma omp target exit data if(n > 0)
    free(p);
}
