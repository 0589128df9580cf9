#include "heat.h"

/* The heater is two rows deep. The host sets it, as it would from a file of measurements. */
void heat_top_edge(double *now, int n, double temperature) {
    for (int cell = 0; cell < 2 * n; cell++) now[cell] = temperature;
#pragma acc update device(now[0:n])
}

/* Each inner cell takes the mean of its four neighbours. */
void diffuse(double *now, double *next, int n) {
#pragma acc parallel loop collapse(2) present(now[0:n*n], next[0:n*n])
    for (int col = 1; col < n - 1; col++)
        for (int row = 2; row < n - 1; row++)
            next[row * n + col] = 0.25 * (now[(row - 1) * n + col] + now[(row + 1) * n + col] +
                                          now[row * n + col - 1] + now[row * n + col + 1]);

#pragma acc parallel loop collapse(2) present(now[0:n*n], next[0:n*n])
    for (int row = 2; row < n - 1; row++)
        for (int col = 1; col < n - 1; col++)
            now[row * n + col] = next[row * n + col];
}
