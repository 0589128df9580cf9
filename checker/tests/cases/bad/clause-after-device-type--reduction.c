// expect: error 5-6
double energy(int n, const double *v)
{
    double e = 0.0;
#pragma acc parallel loop copyin(v[0:n]) \
        device_type(nvidia) vector_length(256) reduction(+:e)
    for (int i = 0; i < n; i++)
        e += v[i] * v[i];
    return e;
}
