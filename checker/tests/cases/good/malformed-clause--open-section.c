// expect: none
#include <stddef.h>
void shift(size_t n, float *dst, const float *src)
{
#pragma omp target map(to: src[0:n]) map(from: dst[0:n])
    {
#pragma omp parallel for
        for (size_t i = 0; i < n; i++)
            dst[i] = src[i] + 1.0f;
    }
}
