/* Heat spreads along a rod. docs/tutorial.md finds and mends its faults. */
#include <stdio.h>

enum { CELLS = 200000, STEPS = 2000 };
static double now[CELLS], next[CELLS];

int main(void) {
    double heat = 0;
    now[CELLS / 2] = 1000;
    for (int step = 0; step < STEPS; step++) {
#pragma acc parallel loop copyin(now) copy(next)
        for (int i = 1; i < CELLS - 1; i++) next[i] = now[i] + 0.25 * (now[i - 1] - 2 * now[i] + now[i + 1]);
#pragma acc parallel loop copyin(next) copy(now)
        for (int i = 1; i < CELLS - 1; i++) now[i] = next[i];
#pragma acc parallel loop copyin(now) copy(heat)
        for (int i = 0; i < CELLS; i++) heat += now[i];
    }
    printf("mean heat %.3f\n", heat / STEPS);
    return 0;
}
