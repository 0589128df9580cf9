// expect: none
void collect(int n, const int *in, int *out, int *len, int cap)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        if (in[i] < 0) continue;
#pragma omp critical(append)
        {
            if (*len < cap)
            out[(*len)++] = in[i];
        }
    }
}
