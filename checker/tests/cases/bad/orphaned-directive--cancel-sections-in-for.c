// expect: error 6-11
int contains(int n, const int *v, int key)
{
    int hit = 0;
#pragma omp parallel
#pragma omp for
    for (int i = 0; i < n; i++) {
        if (v[i] == key) {
#pragma omp atomic write
            hit = 1;
#pragma omp cancel sections
        }
    }
    return hit;
}
