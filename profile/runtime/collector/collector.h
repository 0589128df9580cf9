/* The collector: a PerfStubs and TaskStubs tool that keeps each thread's call tree in a mapped file.
 * Once a call path exists, timing it takes no lock, allocation or system call. */
#ifndef ACCINST_COLLECTOR_H
#define ACCINST_COLLECTOR_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "../abi.h"
#include "format.h"

#pragma GCC visibility push(hidden)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* A timer's handle. There is one for each name, and it is never freed. It shares no cache line with
 * what threads write. */
struct region {
    _Alignas(64) size_t hash;
    struct region *next;
    /* Its name record in this process's file, or 0 if there is none yet. */
    uint32_t record;
    /* A node of the task graph whose time another region already has. */
    bool is_launch;
    char name[];
};

/* Where the time of `region` goes when it starts under `parent`. */
struct edge {
    const struct record *parent;
    const struct region *region;
    struct record *node, *tally;
};

struct frame {
    const struct region *region;
    struct record *node, *tally;
    /* Negated for a call inside another of the same region. */
    int64_t started;
};

enum { NAME_CACHE_SIZE = 64 };

struct thread {
    /* `base` is the frame of the root node, which never stops. */
    struct frame *top, *last, *base;
    struct edge *edges;
    size_t edge_mask, edge_count;
    /* Records are taken a page at a time, so that threads share no cache line. */
    struct record *spare, *spare_end;
    uint32_t number;
    struct thread *next_idle;
    struct region *by_address[NAME_CACHE_SIZE];
    /* Takes the figures that the file has no room for. */
    struct record overflow;
};

/* clock.c */
extern bool uses_cycle_counter;
void choose_clock(void);
/* Measured since choose_clock(), which is why it waits when little time has passed. */
double ticks_per_second(void);
int64_t nanoseconds(void);

static inline int64_t cycles(void) {
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    int64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    return nanoseconds();
#endif
}

static inline int64_t ticks(void) { return LIKELY(uses_cycle_counter) ? cycles() : nanoseconds(); }

/* store.c. All but `find_region` need `store_lock`. */
extern pthread_mutex_t store_lock;
struct region *find_region(const char *name);
/* Each returns null or 0 when the file has no room, which it has then reported. */
struct record *take_records(size_t count);
uint32_t name_record(struct region *region);
uint32_t record_index(const struct record *record);
struct record *record_at(uint32_t index);
void report_loss(int error);
/* Lets go of the parent's file in a forked child. */
void forget_store(void);

/* tree.c */
/* `quick_thread` is the same, but null unless the clock is the cycle counter. */
extern _Thread_local __attribute__((tls_model("initial-exec"))) struct thread *current_thread, *quick_thread;
/* Each returns null when memory is short. */
struct thread *adopt_thread(void);
struct edge *add_edge(struct thread *thread, struct record *parent, struct region *region);
bool grow_stack(struct thread *thread);

/* Where the search for an edge starts. The mask counts bytes, which saves a multiplication. */
static inline struct edge *edge_at(const struct thread *thread, size_t hash) {
    return (struct edge *)((char *)thread->edges + (hash & thread->edge_mask));
}

static inline size_t edge_hash(const struct record *parent, const struct region *region) {
    return region->hash ^ (uintptr_t)parent;
}

static inline struct edge *edge_slot(const struct thread *thread, const struct record *parent,
                                     const struct region *region) {
    for (size_t hash = edge_hash(parent, region);; hash += sizeof(struct edge)) {
        struct edge *edge = edge_at(thread, hash);
        if (LIKELY(edge->region == region && edge->parent == parent) || !edge->region) return edge;
    }
}

static inline struct edge *find_edge(struct thread *thread, struct record *parent, struct region *region) {
    struct edge *edge = edge_slot(thread, parent, region);
    return LIKELY(edge->region) ? edge : add_edge(thread, parent, region);
}

/* The stack must have room. */
static inline void push(struct thread *thread, const struct edge *edge, int64_t now) {
    struct frame *frame = ++thread->top;
    struct record *node = edge->node, *tally = edge->tally;
    int64_t inclusive = tally->inclusive;
    *frame = (struct frame){edge->region, node, tally, now};
    frame[-1].node->exclusive += now;
    node->exclusive -= now;
    /* In recursion the outermost call holds the inclusive time. */
    if (LIKELY(inclusive > RUNNING)) {
        tally->opened = now;
        tally->inclusive = inclusive - now;
    } else {
        node->last_event = now;
        frame->started = -now;
    }
}

/* Returns how long the frame lasted. */
static inline int64_t pop(struct thread *thread, int64_t now) {
    struct frame *frame = thread->top--;
    struct record *node = frame->node, *tally = frame->tally;
    int64_t started = frame->started;
    node->last_event = now;
    node->exclusive += now;
    frame[-1].node->exclusive -= now;
    if (!LIKELY(started > 0)) return now + started;
    tally->inclusive += now;
    return now - started;
}

static inline void note_duration(struct record *tally, int64_t duration) {
    if (duration < tally->shortest) tally->shortest = duration;
    if (duration > tally->longest) tally->longest = duration;
}

#pragma GCC visibility pop

#endif
