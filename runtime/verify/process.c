/* The lock, our own memory, and the start and end of a process. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verify.h"

_Thread_local struct thread self = {.read_mask = HOST_READ_IS_SLOW * 0x10001u};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

int take_lock(void) { return pthread_mutex_lock(&lock); }

void drop_lock(const int *unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}

static void before_fork(void) { take_lock(); }
static void after_fork_in_parent(void) { drop_lock(NULL); }
static void after_fork_in_child(void) { lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; }

void *next_definition(const char *name) {
    void *found = accinst_find_symbol_after(name, (const void *)next_definition);
    if (found) return found;
    fprintf(stderr, "accview: error: no shared library defines %s; link the program without -static flags\n",
            name);
    abort();
}

void *take_memory(size_t size) {
    void *memory = accinst_allocate_zeroed(NULL, size);
    return memory ? memory : reserve(size);
}

void *doubled(void *array, size_t *capacity, size_t element_size) {
    size_t old_size = *capacity * element_size;
    *capacity = *capacity ? 2 * *capacity : 16;
    void *grown = take_memory(*capacity * element_size);
    if (array) memcpy(grown, array, old_size);
    release(NULL, array, old_size);
    return grown;
}

static uint64_t mixed(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

uint64_t hash_of(const void *bytes, size_t size, uint64_t seed) {
    enum { LANES = 4 };
    uint64_t lanes[LANES] = {seed, size}, values[LANES];
    const unsigned char *next = bytes;
    for (; size >= sizeof values; size -= sizeof values, next += sizeof values) {
        memcpy(values, next, sizeof values);
        for (size_t lane = 0; lane < LANES; lane++) lanes[lane] = mixed(lanes[lane], values[lane]);
    }
    memset(values, 0, sizeof values);
    if (size) memcpy(values, next, size);
    uint64_t hash = 0;
    for (size_t lane = 0; lane < LANES; lane++) hash = mixed(mixed(hash, lanes[lane]), values[lane]);
    return hash;
}

static bool has_started;

/* Each rebuilt file calls it when it is loaded. */
EXPORT void __tsan_init(void) {
    WITH_LOCK;
    if (!has_started) pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    has_started = true;
    if (start_recording()) map_declared_variables();
}

__attribute__((destructor)) static void end_process(void) {
    if (!has_started) return;
    WITH_LOCK;
    report_left_mappings();
    count_unread_transfers();
}
