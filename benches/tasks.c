/* What real tasks cost, with no work in them. benches/probe.sh runs it with and without timers.
 * It prints the nanoseconds for each task of each shape. */
#include <omp.h>
#include <stdio.h>

enum { TASKS = 100000, ROUNDS = 9, BATCH = 32 };

static volatile double cells[TASKS];

/* A taskwait after each batch keeps the runtime from running tasks at once because it has too many. */
static void end_batch(int task) {
    if (task % BATCH != BATCH - 1) return;
#pragma omp taskwait
}

static void independent(void) {
    for (int i = 0; i < TASKS; i++) {
#pragma omp task
        cells[0] = 1;
        end_batch(i);
    }
}

static void inside_a_task(void) {
#pragma omp task
    independent();
}

static void depending(int addresses) {
    for (int i = 0; i < TASKS; i++) {
#pragma omp task depend(inout : cells[i % addresses])
        cells[0] = 1;
        end_batch(i);
    }
}

static void one_chain(void) { depending(1); }
static void many_chains(void) { depending(1000); }
static void new_addresses(void) { depending(TASKS); }

int main(void) {
    void (*const shapes[])(void) = {independent, inside_a_task, one_chain, many_chains, new_addresses};
    for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
        double quickest = 1e9;
        for (int round = 0; round < ROUNDS; round++) {
            double start = omp_get_wtime();
#pragma omp parallel
#pragma omp single
            shapes[shape]();
            double seconds = omp_get_wtime() - start;
            if (seconds < quickest) quickest = seconds;
        }
        printf("%.0f ", quickest * 1e9 / TASKS);
    }
    puts("");
}
