// expect: error 5-7
typedef double real_t;
void triad(int n, real_t s, real_t *restrict a, const real_t *restrict b)
{
#pragma acc parallel loop gang vector \
        copyout(a[0:n]) \
        shared(b)
    for (int i = 0; i < n; i++) {
        a[i] = s * b[i];
    }
}
