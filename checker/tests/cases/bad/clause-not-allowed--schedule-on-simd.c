// expect: error 7-7
#define N 512
static float gain[N];
void amplify(float *restrict sig)
{
    int k;
#pragma omp simd schedule(static, 8)
    for (k = 0; k < N; k++)
        sig[k] *= gain[k];
}
