/* Each thread maps one chunk of the trace's file at a time, so memory is bounded and a kill loses nothing. */
#define _GNU_SOURCE
#include "trace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_UNITS = 16, NAME_BITS = 24 };

bool is_tracing;
static size_t limit, size;

void choose_tracing(void) {
    const char *kilobytes = getenv("ACCVIEW_TRACE_KB");
    limit = kilobytes ? (size_t)atol(kilobytes) << 10 : 0;
    is_tracing = limit > 0;
}

void forget_trace(void) { size = 0; }

static uint64_t first_word(enum event event, size_t count, uint32_t name, uint32_t ticks) {
    return (uint64_t)event | count << 4 | (uint64_t)(name >> NAME_BITS ? 0 : name) << 8 | (uint64_t)ticks << 32;
}

/* Returns an errno, or 0. */
static int map_chunk(struct thread *thread, size_t offset, size_t length) {
    int file = open(trace_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) return errno;
    int error = allocate_blocks(file, offset, length);
    uint64_t *chunk = error ? NULL : mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    if (chunk == MAP_FAILED) error = errno;
    close(file);
    if (error) return error;
#ifdef MADV_POPULATE_WRITE
    if (length > TRACE_UNIT) madvise(chunk, length, MADV_POPULATE_WRITE);
#endif
    *chunk = first_word(EVENT_CHUNK, 0, (uint32_t)(length / TRACE_UNIT), thread->number);
    thread->trace.chunk = chunk;
    thread->trace.next = chunk + 1;
    thread->trace.end = chunk + length / sizeof *chunk;
    return 0;
}

/* Chunks grow, so that a quiet thread wastes little and a busy one seldom comes here. */
static __attribute__((noinline)) bool take_chunk(struct thread *thread, int64_t now) {
    if (thread->trace.dropped) return false;
    AS_GUEST;
    size_t old = (size_t)(thread->trace.end - thread->trace.chunk) * sizeof(uint64_t);
    size_t length = !old ? TRACE_UNIT : old < MOST_UNITS * TRACE_UNIT ? 2 * old : old;
    if (old) munmap(thread->trace.chunk, old);
    thread->trace.chunk = thread->trace.next = thread->trace.end = NULL;
    pthread_mutex_lock(&store_lock);
    size_t offset = size;
    while (length > TRACE_UNIT && offset + 4 * length > limit) length /= 2;
    bool fits = header && offset + length <= limit;
    size += fits ? length : 0;
    /* A kill would otherwise leave the first, rough rate, by which ranks drift apart. */
    if (header) header->ticks_per_second = ticks_per_second();
    pthread_mutex_unlock(&store_lock);
    int error = fits ? map_chunk(thread, offset, length) : ENOBUFS;
    struct region *name = error ? find_region("trace") : NULL;
    if (error)
        thread->trace.dropped = name ? record_for(thread, name, KIND_DROPPED, (uint32_t)error) : &thread->overflow;
    if (error) thread->trace.dropped->dropped.since = now;
    thread->trace.last_tick = INT64_MIN / 2;
    return !error;
}

static inline void append(struct thread *thread, uint64_t first, const uint64_t *words, size_t count) {
    uint64_t *next = thread->trace.next;
    for (size_t at = 0; at < count; at++) next[1 + at] = words[at];
    atomic_store_explicit((_Atomic uint64_t *)next, first, memory_order_release);
    thread->trace.next = next + 1 + count;
}

void trace(struct thread *thread, enum event event, const struct region *region, int64_t now, const uint64_t *words,
           size_t count) {
    if (!is_in_window(now)) return;
    if (!LIKELY((size_t)(thread->trace.end - thread->trace.next) >= count + 3) && !take_chunk(thread, now)) {
        ADD(thread->trace.dropped->dropped.count, 1);
        return;
    }
    uint64_t elapsed = (uint64_t)(now - thread->trace.last_tick);
    if (!LIKELY(elapsed <= UINT32_MAX)) {
        append(thread, first_word(EVENT_TIME, 1, 0, 0), (uint64_t[]){(uint64_t)now}, 1);
        elapsed = 0;
    }
    thread->trace.last_tick = now;
    append(thread, first_word(event, count, region ? GET(region->record) : 0, (uint32_t)elapsed), words, count);
}
