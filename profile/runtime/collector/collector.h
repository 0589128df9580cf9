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

/* A timer's handle. There is one for each name, and it is never freed. */
struct region {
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
    int64_t started;
    /* False in recursion, where the outer call holds the inclusive time. */
    bool is_outermost;
    struct task *task;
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

static inline int64_t ticks(void) {
#if defined(__x86_64__)
    if (LIKELY(uses_cycle_counter)) return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    if (LIKELY(uses_cycle_counter)) {
        int64_t count;
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
        return count;
    }
#endif
    return nanoseconds();
}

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
extern _Thread_local __attribute__((tls_model("initial-exec"))) struct thread *current_thread;
/* Each returns null when memory is short. */
struct thread *adopt_thread(void);
struct edge *add_edge(struct thread *thread, struct record *parent, struct region *region);
bool grow_stack(struct thread *thread);

static inline struct edge *edge_slot(const struct thread *thread, const struct record *parent, const struct region *region) {
    size_t at = (size_t)((((uintptr_t)parent * 31 + (uintptr_t)region) * 0x9e3779b97f4a7c15u) >> 40);
    for (;; at++) {
        struct edge *edge = &thread->edges[at & thread->edge_mask];
        if (LIKELY(edge->region == region && edge->parent == parent) || !edge->region) return edge;
    }
}

static inline struct edge *find_edge(struct thread *thread, struct record *parent, struct region *region) {
    struct edge *edge = edge_slot(thread, parent, region);
    return LIKELY(edge->region) ? edge : add_edge(thread, parent, region);
}

/* The stack must have room. */
static inline void push(struct thread *thread, const struct edge *edge, struct task *task, int64_t now) {
    struct frame *below = thread->top++;
    bool is_outermost = edge->tally->inclusive >= 0;
    below[1] = (struct frame){edge->region, edge->node, edge->tally, now, is_outermost, task};
    edge->node->last_event = now;
    below->node->exclusive += now;
    edge->node->exclusive -= now;
    if (is_outermost) {
        edge->tally->opened = now;
        edge->tally->inclusive -= now;
    }
}

/* Returns how long the frame lasted. */
static inline int64_t pop(struct thread *thread, int64_t now) {
    struct frame *frame = thread->top--;
    /* Two cores' counters can differ by a few ticks. */
    if (now < frame->node->last_event) now = frame->node->last_event;
    frame->node->last_event = now;
    frame->node->exclusive += now;
    frame[-1].node->exclusive -= now;
    if (frame->is_outermost) frame->tally->inclusive += now;
    return now - frame->started;
}

static inline void note_duration(struct record *tally, int64_t duration) {
    if (duration < tally->shortest) tally->shortest = duration;
    if (duration > tally->longest) tally->longest = duration;
}

#pragma GCC visibility pop

#endif
