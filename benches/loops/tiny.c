#include <stdio.h>

enum { N = 100000 };
static double value[N];

int main(void) {
    for (int step = 0; step < 600; step++)
#pragma omp parallel for schedule(dynamic, 1)
        for (int i = 0; i < N; i++) value[i] = (value[i] + i) / (step + 1.5);
    printf("%.6f\n", value[N - 1]);
}
