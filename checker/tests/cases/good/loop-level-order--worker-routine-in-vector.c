// expect: none
#pragma acc routine worker
void scale_row(float *row, int m)
{
#pragma acc loop worker
    for (int j = 0; j < m; j++)
        row[j] *= 2.0f;
}
void scale(float *a, int n, int m)
{
#pragma acc parallel loop gang copy(a[0:n*m])
    for (int i = 0; i < n; i++)
        scale_row(a + i * m, m);
}
