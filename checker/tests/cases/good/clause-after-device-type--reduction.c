// expect: none
double energy(int n, const double *v)
{
    double e = 0.0;
#pragma acc parallel loop copyin(v[0:n]) \
        reduction(+:e) device_type(nvidia) vector_length(256)
    for (int i = 0; i < n; i++)
        e += v[i] * v[i];
    return e;
}
