// expect: error 5-9
static double viscosity = 1.0e-3;
void diffuse(int n, double *restrict u, const double *restrict lap)
{
#pragma omp parallel for default(none) \
        shared(n, u, lap)
    for (int i = 0; i < n; i++) {
        double d = lap[i];
        u[i] += viscosity * d;
    }
}
