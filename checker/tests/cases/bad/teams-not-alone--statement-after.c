// expect: error 4-9
void saxpy(int n, float a, const float *x, float *y)
{
#pragma omp target map(to: x[0:n]) map(tofrom: y[0:n])
    {
#pragma omp teams distribute parallel for
        for (int i = 0; i < n; i++)
            y[i] += a * x[i];
        y[0] = 0.0f;
    }
}
