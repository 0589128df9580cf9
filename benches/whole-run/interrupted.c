/* Reads the clock for some seconds, 20 calls deep, and prints the part of that time in which it was interrupted. A
 * pause of over 100 us is another process's turn, and is left out. Usage: interrupted SECONDS. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static __attribute__((noinline)) double lost_part(int depth, double seconds) {
    volatile char frame[400];
    frame[0] = 0;
    if (depth > 0) return lost_part(depth - 1, seconds) + frame[0];
    double lost = 0, ran = 0;
    for (double last = now(), present; ran < seconds; last = present) {
        double step = (present = now()) - last;
        ran += step < 100e-6 ? step : 0;
        lost += step > 0.5e-6 && step < 100e-6 ? step : 0;
    }
    return lost / ran;
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    printf("%f\n", lost_part(20, atof(arguments[1])));
}
