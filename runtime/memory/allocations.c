#define _GNU_SOURCE
#include "allocations.h"

#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#include "../collector/binding.h"
#include "../collector/events.h"
#include "../collector/teams.h"

/* A library or a template may allocate on the program's behalf, so a block that is large enough to pay for it is known
 * by a few of its callers. accview takes the first of them that has source. */
enum { LARGE_BYTES = 4096, MOST_CALLERS = 8, OWN_FRAMES = 5, SITE_BUCKETS = 4096, PATH_SIZE = 512 };

struct callers {
    const void *addresses[MOST_CALLERS];
};

static struct site {
    struct callers callers;
    struct region *region;
    struct site *next;
} *_Atomic sites[SITE_BUCKETS];

static _Atomic bool is_ready, is_forked;
/* The unwinder allocates while it holds the lock that a backtrace needs. */
static struct addresses unwinder;

static void note_fork(void) { is_forked = true; }

/* The first backtrace loads a library, which must not happen inside the loader's own call of malloc. */
static __attribute__((constructor)) void get_ready(void) {
    AS_GUEST;
    void *unused;
    backtrace(&unused, 1);
    unwinder = accinst_segment_of(accinst_find_symbol("_Unwind_Find_FDE"));
    pthread_atfork(NULL, NULL, note_fork);
    is_ready = true;
}

static struct callers callers_of(const void *caller, size_t bytes) {
    struct callers callers = {{caller}};
    void *frames[OWN_FRAMES + MOST_CALLERS];
    bool looks_further = bytes >= LARGE_BYTES && (uintptr_t)caller - unwinder.start >= unwinder.size;
    int count = looks_further ? backtrace(frames, OWN_FRAMES + MOST_CALLERS) : 0, first = 0;
    while (first < count && frames[first] != caller) first++;
    for (int at = 1; at < MOST_CALLERS && first + at < count; at++) callers.addresses[at] = frames[first + at];
    return callers;
}

/* The name has a line for each caller. */
static __attribute__((noinline)) struct region *name_site(const struct callers *callers) {
    char path[PATH_SIZE], name[MOST_CALLERS * (PATH_SIZE + 64)];
    size_t used = 0;
    for (int at = 0; at < MOST_CALLERS && callers->addresses[at]; at++) {
        uintmax_t address = address_in_file(callers->addresses[at], path, sizeof path);
        used += (size_t)snprintf(name + used, sizeof name - used, "malloc" CALL_SITE_MARK "%jx in %s\n", address, path);
    }
    return find_region(name);
}

/* Returns null when memory is short. */
static struct region *site_of(const struct callers *callers) {
    uint64_t hash = 0;
    for (int at = 0; at < MOST_CALLERS; at++) hash = (hash + (uintptr_t)callers->addresses[at]) * 0x9e3779b97f4a7c15u;
    struct site *_Atomic *bucket = &sites[(hash >> 32) % SITE_BUCKETS], *site = *bucket;
    while (site && memcmp(&site->callers, callers, sizeof *callers) != 0) site = site->next;
    if (site) return site->region;
    struct region *region = name_site(callers);
    if (!region || !(site = allocate(NULL, sizeof *site))) return NULL;
    *site = (struct site){*callers, region, *bucket};
    while (!atomic_compare_exchange_weak(bucket, &site->next, site)) {}
    return region;
}

static void add(struct record *record, size_t bytes) {
    ADD(record->allocations.count, 1);
    ADD(record->allocations.bytes, (int64_t)bytes);
}

void count_allocation(size_t bytes, const void *caller) {
    /* A forked child may have lost the thread that holds the loader's lock, and mostly just calls exec. */
    bool may_start_thread = !is_forked && !thread_has_ended;
    if (!is_ready || is_in_collector || (!current_thread && !may_start_thread)) return;
    int error = errno;
    struct thread *thread = this_thread();
    is_in_collector = true;
    struct callers callers = callers_of(caller, bytes);
    struct region *site = thread && is_measuring() ? site_of(&callers) : NULL;
    if (site) add(record_for(thread, site, KIND_ALLOCATION_SITE, 0), bytes);
    struct record *in_region = site ? record_of_path(thread, KIND_ALLOCATIONS) : NULL;
    if (in_region) add(in_region, bytes);
    is_in_collector = false;
    errno = error;
}

static _Atomic int64_t heap_bytes, peak_bytes;

/* If a team's threads all changed one total for every block, they would spend their time waiting for it. */
static int64_t heap_after(int64_t bytes) {
    enum { MOST_UNSHARED_BYTES = 16 << 10 };
    static THREAD_LOCAL int64_t unshared;
    unshared += bytes;
    bool can_wait = context.teamwork && -MOST_UNSHARED_BYTES < unshared && unshared < MOST_UNSHARED_BYTES;
    if (can_wait) return GET(heap_bytes) + unshared;
    int64_t size = heap_bytes += unshared;
    unshared = 0;
    return size;
}

void change_heap(int64_t bytes) {
    if (is_in_collector) return;
    int64_t size = heap_after(bytes);
    if (size <= GET(peak_bytes) || !current_thread) return;
    PUT(peak_bytes, size);
    is_in_collector = true;
    struct region *name = region_named(current_thread, "heap");
    struct record *peak = name ? record_for(current_thread, name, KIND_HEAP_PEAK, 0) : NULL;
    if (peak && size > GET(peak->amount)) PUT(peak->amount, size);
    is_in_collector = false;
}
