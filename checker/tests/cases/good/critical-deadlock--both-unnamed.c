// expect: none
void track(int n, const int *v, int *best, int *changes)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
#pragma omp critical
        if (v[i] > *best) {
            *best = v[i];
#pragma omp critical(counter)
            ++*changes;
        }
    }
}
