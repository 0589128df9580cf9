// expect: none
void offload(int dev, int n, int *hist)
{
    if (n > 0) {
#pragma omp target teams distribute parallel for device(dev) \
            map(from: hist[0:n]) thread_limit(128)
        for (int b = 0; b < n; b++)
            hist[b] = 0;
    }
}
