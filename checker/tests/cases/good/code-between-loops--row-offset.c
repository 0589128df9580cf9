// expect: none
void outer(int n, int m, const double *x, double *a)
{
#pragma acc parallel loop collapse(2) copyin(x[0:m]) copyout(a[0:n*m])
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++) {
            const int base = i * m;
            a[base + j] = i * x[j];
        }
    }
}
