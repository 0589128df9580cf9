// expect: none
void swap_all(int n, int *a, int *b)
{
    int i;
#pragma omp parallel for private(i)
    for (i = 0; i < n; i++) {
        int held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}
