#include <stdio.h>

#include "heat.h"

/* The probe sits in the middle of row 4, near the heater. */
void print_probe(const double *now, int n, int step) {
    printf("step %d: the probe reads %.4f\n", step, now[4 * n + n / 2]);
}

double mean_temperature(const double *now, int n) {
    double sum = 0;
#pragma acc parallel loop present(now[0:n*n]) copy(sum)
    for (int cell = 0; cell < n * n; cell++) sum += now[cell];
    return sum / (n * n);
}
