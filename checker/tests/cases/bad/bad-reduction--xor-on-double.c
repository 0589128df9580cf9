// expect: error 2-7
typedef double word_t;
unsigned long checksum(int n, const unsigned long *w)
{
    word_t h = 0;
    int i;
#pragma omp parallel for reduction(^:h)
    for (i = 0; i < n; i++)
        h = (unsigned long)h ^ w[i];
    return h;
}
