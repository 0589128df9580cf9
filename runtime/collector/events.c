#define _GNU_SOURCE
#include "events.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "teams.h"

bool counts_events;

/* ACCVIEW_EVENTS has them with commas between. One of the kernel's is TYPE:CONFIG:EXCLUDES_KERNEL, in numbers. */
static char list[2048];
static const char *names[MOST_EVENTS];
static int event_count;

struct reading {
    uint64_t count, enabled, running, id;
};

static THREAD_LOCAL struct counters {
    bool has_failed;
    /* For each event. Those of PAPI have no file. */
    int files[MOST_EVENTS];
    struct reading last[MOST_EVENTS];
    int papi_set;
} *counters;

void choose_events(void) {
    const char *wanted = getenv("ACCVIEW_EVENTS");
    char *rest = NULL;
    snprintf(list, sizeof list, "%s", wanted ? wanted : "");
    for (char *name = strtok_r(list, ",", &rest); name && event_count < MOST_EVENTS; name = strtok_r(NULL, ",", &rest))
        names[event_count++] = name;
    counts_events = event_count > 0;
}

static bool is_of_kernel(const char *name) { return *name >= '0' && *name <= '9'; }

/* The descriptor gets a high number, so that the program's own get the numbers that they would have. */
static int open_counter(const char *name) {
    enum { HIGH = 512 };
    unsigned long long config;
    unsigned type, excludes_kernel;
    struct rlimit limit;
    if (sscanf(name, "%u:%llu:%u", &type, &config, &excludes_kernel) != 3) return -1;
    struct perf_event_attr event = {
        .type = type, .size = sizeof event, .config = config, .exclude_kernel = excludes_kernel & 1, .exclude_hv = 1,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID};
    int low = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (low < 0) return -1;
    bool is_tight = getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < 2 * HIGH;
    int high = fcntl(low, F_DUPFD_CLOEXEC, is_tight ? (int)limit.rlim_cur / 2 : HIGH);
    close(low);
    return high;
}

static bool open_counters(void) {
    const char *of_papi[MOST_EVENTS];
    int papi_count = 0;
    bool has_all = true;
    for (int at = 0; at < event_count; at++) {
        counters->files[at] = is_of_kernel(names[at]) ? open_counter(names[at]) : -1;
        if (!is_of_kernel(names[at])) of_papi[papi_count++] = names[at];
        else has_all &= ioctl(counters->files[at], PERF_EVENT_IOC_ID, &counters->last[at].id) == 0;
    }
    counters->papi_set = papi_count ? start_papi(of_papi, papi_count) : NO_SET;
    return has_all && (!papi_count || counters->papi_set != NO_SET);
}

/* The program may have closed the descriptor, and got its number again for a file of its own. */
static bool is_still_ours(int at) {
    uint64_t id;
    return ioctl(counters->files[at], PERF_EVENT_IOC_ID, &id) == 0 && id == counters->last[at].id;
}

static void close_files(void) {
    for (int at = 0; at < event_count; at++) {
        if (counters->files[at] >= 0 && is_still_ours(at)) close(counters->files[at]);
        counters->files[at] = -1;
    }
}

void close_events(void) {
    if (!counters) return;
    AS_GUEST;
    close_files();
    /* A forked child has no file yet, and must not stop its parent's counters. */
    if (counters->papi_set != NO_SET && header) stop_papi(counters->papi_set);
    release(NULL, counters, sizeof *counters);
    counters = NULL;
}

/* The kernel takes turns with events that are more than the processor can count at once. */
static int64_t gain(const struct reading *last, const struct reading *now) {
    uint64_t count = now->count - last->count, enabled = now->enabled - last->enabled;
    uint64_t running = now->running - last->running;
    if (running == enabled) return (int64_t)count;
    set_flag(FLAG_EVENTS_WERE_SCALED);
    if (running > 0) return (int64_t)((double)count * (double)enabled / (double)running);
    return now->running ? (int64_t)((double)now->count * (double)enabled / (double)now->running) : 0;
}

/* Returns false if a counter cannot be read, as when the program has closed its descriptor. */
static bool read_gains(int64_t *gains) {
    long long of_papi[MOST_EVENTS], *next_of_papi = of_papi;
    if (counters->papi_set != NO_SET && !read_papi(counters->papi_set, of_papi)) return false;
    for (int at = 0; at < event_count; at++) {
        struct reading now = {0}, *last = &counters->last[at];
        if (counters->files[at] < 0) now.count = (uint64_t)*next_of_papi++;
        else if (!is_still_ours(at) || read(counters->files[at], &now, sizeof now) != sizeof now) return false;
        gains[at] = gain(last, &now);
        *last = now;
    }
    return true;
}

struct record *record_of_path(struct thread *thread, enum kind kind) {
    struct region *region = context.region ? context.region : thread->top->region;
    if (!region || thread->top->node == &thread->overflow || !is_measuring()) return NULL;
    return record_for(thread, region, kind, record_index(thread->top->node));
}

void charge_events_slowly(struct thread *thread, bool is_wanted) {
    AS_GUEST;
    int64_t gains[MOST_EVENTS];
    if (!counters && (counters = accinst_allocate_zeroed(NULL, sizeof *counters))) {
        is_in_collector = true;
        counters->has_failed = !open_counters();
        is_in_collector = false;
        is_wanted = false;
    }
    /* Once one thread has failed the counts are of no use, so the others give their descriptors back too. */
    bool is_useless = header && header->flags & FLAG_EVENTS_FAILED;
    if (!counters || counters->has_failed || is_useless || !read_gains(gains)) {
        set_flag(FLAG_EVENTS_FAILED);
        if (counters) close_files(), counters->has_failed = true;
        return;
    }
    for (int first = 0; thread && is_wanted && first < event_count; first += EVENTS_IN_RECORD) {
        struct record *record = record_of_path(thread, first ? KIND_MORE_EVENTS : KIND_EVENTS);
        for (int at = first; record && at < event_count && at < first + EVENTS_IN_RECORD; at++)
            ADD(record->events[at - first], gains[at]);
    }
}
