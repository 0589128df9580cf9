/* A program with many regions. Usage: regions COUNT SECONDS. Every thread enters each region, again and again. */
#define _GNU_SOURCE
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void ps_initialize_(void);
void *ps_timer_create_(const char *name);
void ps_timer_start_(void *timer), ps_timer_stop_(void *timer);

int main(int count, char **arguments) {
    if (count != 3) return 2;
    int regions = atoi(arguments[1]);
    double end = omp_get_wtime() + atof(arguments[2]);
    void **timers = calloc((size_t)regions, sizeof *timers);
    ps_initialize_();
    for (int at = 0; at < regions; at++) {
        char name[80];
        snprintf(name, sizeof name, "step%d: omp for [{part%d.c} {%d}]", at, at / 50, 1 + at % 50);
        timers[at] = ps_timer_create_(name);
    }
    do {
#pragma omp parallel
        for (int at = 0; at < regions; at++) {
            ps_timer_start_(timers[at]);
            ps_timer_stop_(timers[at]);
        }
    } while (omp_get_wtime() < end && usleep(500000) == 0);
    free(timers);
}
