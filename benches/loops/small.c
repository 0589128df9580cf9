#include <stdio.h>

enum { N = 16 };
static double value[N];

int main(void) {
    for (int step = 0; step < 300000; step++)
#pragma omp parallel for
        for (int i = 0; i < N; i++) value[i] += i;
    printf("%.6f\n", value[N - 1]);
}
