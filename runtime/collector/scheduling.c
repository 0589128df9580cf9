/* Asks the kernel how long a team's threads were ready to run and had no core. Such time looks like uneven work. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector.h"

enum { UNKNOWN = -1 };

/* The file has three numbers: the nanoseconds on a core, those in the queue for one, and the count of turns. */
static int64_t queued_nanoseconds(void) {
    char text[80] = "", *rest;
    int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0) return UNKNOWN;
    bool was_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    strtoll(text, &rest, 10);
    return was_read ? strtoll(rest, NULL, 10) : UNKNOWN;
}

/* How many cores this thread and those before it may use between them, or 0 if that is not known. */
static int count_cores(void) {
    static cpu_set_t all;
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0) return 0;
    pthread_mutex_lock(&store_lock);
    CPU_OR(&all, &all, &own);
    int count = CPU_COUNT(&all);
    pthread_mutex_unlock(&store_lock);
    return count;
}

/* The looks grow apart, up to one a second, so that they cost little and the last misses at most a fifth of the run. */
static int64_t ticks_to_next_look(int64_t age) {
    int64_t second = (int64_t)header->ticks_per_second, least = second / 200;
    return age / 4 < least ? least : age / 4 < second ? age / 4 : second;
}

void look_at_scheduling(struct thread *thread, int64_t now) {
    if (!header || !is_in_window(now)) return;
    AS_GUEST;
    struct region *name = region_named(thread, "scheduling");
    struct record *record = name ? record_for(thread, name, KIND_SCHEDULING, 0) : &thread->overflow;
    int64_t queued = queued_nanoseconds();
    if (thread->scheduling.has_looked && queued > thread->scheduling.queued)
        ADD(record->scheduling.queued, queued - thread->scheduling.queued);
    PUT(record->scheduling.cores, count_cores());
    if (!thread->scheduling.first) thread->scheduling.first = now;
    thread->scheduling.due = now + ticks_to_next_look(now - thread->scheduling.first);
    thread->scheduling.queued = queued;
    thread->scheduling.has_looked = queued != UNKNOWN;
}
