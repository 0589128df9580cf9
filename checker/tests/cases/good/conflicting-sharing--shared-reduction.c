// expect: none
double mean(int n, const double *x)
{
    double sum = 0.0;
#pragma omp parallel for shared(n, x) \
                         reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum / n;
}
