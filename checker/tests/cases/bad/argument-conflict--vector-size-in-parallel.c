// expect: error 6-6
void rows(int n, int m, float *a)
{
#pragma acc parallel loop gang vector_length(64) copy(a[0:n*m])
    for (int i = 0; i < n; i++) {
#pragma acc loop vector(64)
        for (int j = 0; j < m; j++)
            a[i * m + j] += 1.0f;
    }
}
