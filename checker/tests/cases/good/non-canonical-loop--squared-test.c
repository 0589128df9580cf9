// expect: none
int small_divisors(int n, int root)
{
    int count = 0;
#pragma omp parallel for reduction(+:count)
    for (int d = 1; d <= root; d++) {
        if (n % d == 0)
            count++;
    }
    return count;
}
