#include <math.h>
#include <stdio.h>

enum { N = 6000 };
static double row[N];

int main(void) {
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N / 2; j++) row[i] += sin(i + j);
    printf("%.6f\n", row[N - 1]);
}
