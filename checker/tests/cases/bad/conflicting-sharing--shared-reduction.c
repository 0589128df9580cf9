// expect: error 5-6
double mean(int n, const double *x)
{
    double sum = 0.0;
#pragma omp parallel for shared(n, x, sum) \
                         reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum / n;
}
