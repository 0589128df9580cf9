// expect: error 5-6
void offload(int dev, int n, int *hist)
{
    if (n > 0) {
#pragma omp target teams distribute parallel for device(dev) \
            map(from: hist[0:n]) device(0)
        for (int b = 0; b < n; b++)
            hist[b] = 0;
    }
}
