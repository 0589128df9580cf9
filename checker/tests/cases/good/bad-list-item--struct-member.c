// expect: none
struct params { double dt; int steps; };
void integrate(struct params p, int n, double *x)
{
    int i;
#pragma omp parallel for firstprivate(p)
    for (i = 0; i < n; i++) {
        x[i] += p.dt;
    }
}
