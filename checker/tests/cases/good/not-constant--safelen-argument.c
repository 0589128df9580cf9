// expect: none
enum { WIDTH = 8 };
void bias(int n, int width, float *y)
{
    (void)width;
#pragma omp simd safelen(WIDTH)
    for (int i = 0; i < n; i++) {
        y[i] += 1.0f;
    }
}
