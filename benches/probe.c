/* What a timed region and a task cost, beside the two counter reads that any timer needs.
 * It uses the macros as instrumented code does, around no work, so that nothing else is measured. */
#include <accinst.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 200000 };

void fortran_regions_(const int *calls);

static inline unsigned long long counter(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    unsigned long long count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
}

static void reads(void) {
    for (int i = 0; i < CALLS; i++) {
        volatile unsigned long long start = counter();
        volatile unsigned long long length = counter() - start;
        (void)length;
    }
}

static void regions(void) {
    for (int i = 0; i < CALLS; i++) {
        ACCINST_BEGIN(omp, 1regions, "regions: omp critical [{benches/probe.c} {1}]")
        __asm__ volatile("");
        ACCINST_END(omp)
    }
}

static void fortran(void) { fortran_regions_(&(int){CALLS}); }

/* Each runs inside another, which yields and resumes: the dearest case. */
static void tasks(void) {
    ACCINST_CREATE_AND_RUN(2parents, "tasks: omp task [{benches/probe.c} {2}]")
    for (int i = 0; i < CALLS; i++) {
        ACCINST_TASK(3childre) ACCINST_CREATE(3childre, "tasks: omp task [{benches/probe.c} {3}]")
        ACCINST_RUN(3childre) ACCINST_END(omp) ACCINST_END(omp)
    }
    ACCINST_END(omp)
}

/* The quickest of many interleaved rounds is the one that the rest of the machine disturbed least. */
int main(int count, char **arguments) {
    int rounds = count > 1 ? atoi(arguments[1]) : 101;
    void (*const kinds[])(void) = {reads, regions, fortran, tasks};
    double best[] = {1e9, 1e9, 1e9, 1e9};
    for (int round = 0; round < rounds; round++)
        for (int kind = 0; kind < 4; kind++) {
            double slowest = 0;
#pragma omp parallel reduction(max : slowest)
            {
                double start = omp_get_wtime();
                kinds[kind]();
                slowest = (omp_get_wtime() - start) * 1e9 / CALLS;
            }
            if (slowest < best[kind]) best[kind] = slowest;
        }
    printf("%d thread(s): two reads %.1f ns, C region %.1f ns (%.2f), Fortran region %.1f ns (%.2f), task %.1f ns\n",
           omp_get_max_threads(), best[0], best[1], best[1] / best[0], best[2], best[2] / best[0], best[3]);
}
