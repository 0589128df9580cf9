/* Chooses between the cycle counter and clock_gettime, measures the counter's rate, and keeps the window. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector.h"

bool uses_cycle_counter;
int64_t window_start, window_end = INT64_MAX;

struct reading {
    int64_t ticks, nanoseconds;
};

/* Both clocks when the collector was loaded, which is before one of them is chosen, and the process that loaded it. */
static struct reading first;
static pid_t first_process;

int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t clamp_to_window(int64_t tick) {
    return tick < window_start ? window_start : tick > window_end ? window_end : tick;
}

int64_t nanoseconds_in_window(void) { return clamp_to_window(nanoseconds()); }

/* accview gives the window in nanoseconds since 1970, which all hosts agree on. */
static int64_t tick_at(const char *variable, int64_t otherwise) {
    const char *value = getenv(variable);
    struct timespec now;
    if (!value || clock_gettime(CLOCK_REALTIME, &now) != 0) return otherwise;
    int64_t tick = strtoll(value, NULL, 10) - ((int64_t)now.tv_sec * 1000000000 + now.tv_nsec) + nanoseconds();
    return tick > -2 * RUNNING ? tick : -2 * RUNNING;
}

int64_t calendar_time(int64_t tick) {
    struct timespec now;
    double rate = ticks_per_second();
    int64_t ago = (uses_cycle_counter ? cycles() : nanoseconds()) - tick;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec - (int64_t)((double)ago * 1e9 / rate);
}

/* Of several tries, the quickest is the one that no interrupt came between. */
static struct reading read_both(void) {
    struct reading best = {0, 0};
    int64_t quickest = INT64_MAX;
    for (int attempt = 0; attempt < 8; attempt++) {
        int64_t before = cycles(), time = nanoseconds(), spread = cycles() - before;
        if (spread < quickest) {
            quickest = spread;
            best = (struct reading){before + spread / 2, time};
        }
    }
    return best;
}

/* Another library's constructor may start a timer before this one has run. */
static __attribute__((constructor)) void note_start(void) {
    if (first_process) return;
    first = read_both();
    first_process = getpid();
}

int64_t start_of_process(void) {
    if (getpid() != first_process) return ticks();
    return uses_cycle_counter ? first.ticks : clamp_to_window(first.nanoseconds);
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
    window_start = tick_at("ACCVIEW_FROM", 0);
    window_end = tick_at("ACCVIEW_UNTIL", INT64_MAX);
    bool has_window = window_start > 0 || window_end < INT64_MAX;
    uses_cycle_counter = !has_window && !(wanted && strcmp(wanted, "monotonic") == 0) && kernel_trusts_counter();
    note_start();
}

double clock_cost(void) {
    enum { READS = 64 };
    int64_t quickest = INT64_MAX;
    for (int attempt = 0; attempt < 8; attempt++) {
        int64_t start = uses_cycle_counter ? cycles() : nanoseconds(), end = start;
        for (int read = 0; read < READS; read++) end = uses_cycle_counter ? cycles() : nanoseconds();
        if (end - start < quickest) quickest = end - start;
    }
    return (double)quickest / READS;
}

double ticks_per_second(void) {
    /* This long gives the rate to about one part in ten thousand. */
    enum { SHORTEST_NANOSECONDS = 300000 };
    if (!uses_cycle_counter) return 1e9;
    while (nanoseconds() - first.nanoseconds < SHORTEST_NANOSECONDS) {}
    struct reading last = read_both();
    return 1e9 * (double)(last.ticks - first.ticks) / (double)(last.nanoseconds - first.nanoseconds);
}
