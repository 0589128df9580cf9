/* Chooses between the cycle counter and clock_gettime, and measures the counter's rate. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector.h"

bool uses_cycle_counter;

struct reading {
    int64_t ticks, nanoseconds;
};

static struct reading first;

int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Of several tries, the quickest is the one that no interrupt came between. */
static struct reading read_both(void) {
    struct reading best = {0, 0};
    int64_t quickest = INT64_MAX;
    for (int attempt = 0; attempt < 8; attempt++) {
        int64_t before = ticks(), time = nanoseconds(), spread = ticks() - before;
        if (spread < quickest) {
            quickest = spread;
            best = (struct reading){before + spread / 2, time};
        }
    }
    return best;
}

/* The kernel keeps its own time with the counter only after it has found it steady and equal on all cores. */
static bool kernel_trusts_counter(void) {
    char name[32] = "";
    int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool was_read = read(file, name, sizeof name - 1) > 0;
    close(file);
#if defined(__x86_64__)
    return was_read && strcmp(name, "tsc\n") == 0;
#elif defined(__aarch64__)
    return was_read && strcmp(name, "arch_sys_counter\n") == 0;
#else
    (void)was_read;
    return false;
#endif
}

void choose_clock(void) {
    const char *wanted = getenv("ACCVIEW_CLOCK");
    uses_cycle_counter = !(wanted && strcmp(wanted, "monotonic") == 0) && kernel_trusts_counter();
    first = read_both();
}

double ticks_per_second(void) {
    /* This long gives the rate to about one part in ten thousand. */
    enum { SHORTEST_NANOSECONDS = 300000 };
    if (!uses_cycle_counter) return 1e9;
    while (nanoseconds() - first.nanoseconds < SHORTEST_NANOSECONDS) {}
    struct reading last = read_both();
    return 1e9 * (double)(last.ticks - first.ticks) / (double)(last.nanoseconds - first.nanoseconds);
}
