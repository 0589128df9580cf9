// expect: error 6-6
void gather(int n, const int *idx, const float *in, float *restrict out)
{
#pragma acc kernels copyin(idx[0:n], in[0:n]) copyout(out[0:n])
    {
#pragma acc loop independent gang auto
        for (int i = 0; i < n; i++)
            out[i] = in[idx[i]];
    }
}
