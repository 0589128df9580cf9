// expect: error 5-6
int small_divisors(int n, int root)
{
    int count = 0;
#pragma omp parallel for reduction(+:count)
    for (int d = 1; d * d <= n; d++) {
        if (n % d == 0)
            count++;
    }
    return count;
}
