// expect: error 4-4
void halve(int n, double *u)
{
#pragma omp target data map(release: u[0:n])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++)
            u[i] *= 0.5;
    }
}
