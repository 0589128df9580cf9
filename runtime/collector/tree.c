/* The slow paths: a thread's first region, and a call path's first call. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events.h"
#include "teams.h"
#include "trace.h"

enum { RECORDS_IN_BATCH = 64, FIRST_EDGES = 256, FIRST_DEPTH = 32 };

THREAD_LOCAL struct thread *current_thread, *quick_thread;
THREAD_LOCAL bool is_in_collector, thread_has_ended;
static pthread_key_t thread_key;
static struct thread *idle_threads;
static uint32_t thread_count;

/* libgomp starts new threads for every nested team. Each takes over the tree of one that has ended. */
static void release_thread(void *pointer) {
    struct thread *thread = pointer;
    if (thread != current_thread) return;
    time_top_frame(thread);
    close_events();
    thread_has_ended = true;
    for (int64_t now = ticks(); thread->top != thread->base; pop(thread, now)) trace_top(thread, EVENT_LEAVE, now);
    thread->base->node = thread->root;
    thread->scheduling.has_looked = false;
    current_thread = quick_thread = NULL;
    context = (struct context){0};
    pthread_mutex_lock(&store_lock);
    count_timed_threads(-1);
    thread->next_idle = idle_threads;
    idle_threads = thread;
    pthread_mutex_unlock(&store_lock);
}

static void lock(void) { pthread_mutex_lock(&store_lock); }
static void unlock(void) { pthread_mutex_unlock(&store_lock); }

/* Other handlers of fork run while the lock is held. */
static void before_fork(void) {
    is_in_collector = true;
    lock();
}

static void after_fork(void) {
    unlock();
    is_in_collector = false;
}

/* A forked child gets a file of its own when it starts a region. */
static void start_afresh(void) {
    AS_GUEST;
    forget_store();
    current_thread = quick_thread = idle_threads = NULL;
    thread_count = 0;
    context = (struct context){0};
    forget_span();
    forget_trace();
    close_events();
    after_fork();
}

static void set_up(void) {
    const char *throttle = getenv("ACCVIEW_THROTTLE_NS");
    choose_clock();
    choose_tracing();
    choose_events();
    if (throttle) throttle_below = (int64_t)((double)atol(throttle) * 1e-9 * ticks_per_second());
    pthread_key_create(&thread_key, release_thread);
    pthread_atfork(before_fork, after_fork, start_afresh);
}

static struct record *new_record(struct thread *thread, enum kind kind, uint32_t name, uint32_t link) {
    if (thread->spare == thread->spare_end) {
        thread->spare = take_records(RECORDS_IN_BATCH);
        thread->spare_end = thread->spare ? thread->spare + RECORDS_IN_BATCH : NULL;
    }
    if (!thread->spare) return &thread->overflow;
    struct record *record = thread->spare++;
    record->thread = thread->number;
    record->name = name;
    record->link = link;
    if (kind == KIND_TALLY) record->shortest = INT64_MAX;
    record->kind = kind;
    return record;
}

static struct thread *new_thread(void) {
    struct thread *thread = accinst_allocate_zeroed(NULL, sizeof *thread);
    struct frame *frames = accinst_allocate_zeroed(NULL, FIRST_DEPTH * sizeof *frames);
    struct edge *edges = accinst_allocate_zeroed(NULL, FIRST_EDGES * sizeof *edges);
    if (!thread || !frames || !edges) return report_loss(ENOMEM), NULL;
    thread->top = thread->base = frames;
    thread->last = frames + FIRST_DEPTH - 1;
    thread->edges = edges;
    thread->edge_mask = (FIRST_EDGES - 1) * sizeof *edges;
    thread->number = thread_count++;
    thread->root = frames->node = new_record(thread, KIND_NODE, 0, 0);
    PUT(thread->root->root.thread_id, syscall(SYS_gettid));
    thread->gap.mark = header && thread->number == 0 ? header->started : ticks();
    return thread;
}

struct thread *adopt_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    AS_GUEST;
    is_in_collector = true;
    pthread_once(&once, set_up);
    lock();
    struct thread *thread = idle_threads ? idle_threads : new_thread();
    if (thread) idle_threads = thread->next_idle, count_timed_threads(1);
    unlock();
    pthread_setspecific(thread_key, thread);
    bool only_times = !throttle_below && !is_tracing && !is_tuning() && !counts_events;
    quick_thread = uses_cycle_counter && only_times ? thread : NULL;
    is_in_collector = false;
    return current_thread = thread;
}

bool grow_stack(struct thread *thread) {
    size_t depth = (size_t)(thread->top - thread->base), count = (size_t)(thread->last + 1 - thread->base);
    struct frame *frames = accinst_enlarge(NULL, thread->base, count * sizeof *frames, 2 * count * sizeof *frames);
    if (!frames) return report_loss(ENOMEM), false;
    thread->base = frames;
    thread->top = frames + depth;
    thread->last = frames + 2 * count - 1;
    return true;
}

/* Makes room for two more edges. */
static bool reserve_edges(struct thread *thread) {
    size_t capacity = thread->edge_mask / sizeof(struct edge) + 1;
    if (4 * (thread->edge_count + 2) <= capacity) return true;
    struct edge *old = thread->edges, *new = accinst_allocate_zeroed(NULL, 2 * capacity * sizeof *new);
    if (!new) return report_loss(ENOMEM), false;
    thread->edges = new;
    thread->edge_mask = (2 * capacity - 1) * sizeof *new;
    for (size_t at = 0; at < capacity; at++)
        if (old[at].region) *edge_slot(thread, old[at].parent, old[at].region) = old[at];
    release(NULL, old, capacity * sizeof *old);
    return true;
}

/* Recursion goes back to the ancestor with the same name, so the tree's size does not depend on its depth. */
static struct record *node_for(struct thread *thread, struct record *parent, uint32_t name) {
    if (!name || parent == &thread->overflow) return &thread->overflow;
    for (struct record *above = parent; above->name; above = record_at(above->link))
        if (above->name == name) return above;
    return new_record(thread, KIND_NODE, name, record_index(parent));
}

struct edge *add_edge(struct thread *thread, struct record *parent, struct region *region) {
    struct edge *edge = NULL;
    lock();
    if (reserve_edges(thread)) {
        uint32_t name = name_record(region);
        /* The edge with no parent is where the thread keeps the region's tally. */
        struct edge *home = edge_slot(thread, NULL, region);
        if (!home->region) {
            *home =
                (struct edge){NULL, region, NULL, name ? new_record(thread, KIND_TALLY, name, 0) : &thread->overflow};
            thread->edge_count++;
        }
        edge = edge_slot(thread, parent, region);
        *edge = (struct edge){parent, region, node_for(thread, parent, name), home->tally};
        thread->edge_count++;
    }
    unlock();
    return edge;
}

struct record *add_record(struct thread *thread, struct region *region, enum kind kind, uint32_t link) {
    struct record *record = &thread->overflow;
    lock();
    if (reserve_edges(thread)) {
        uint32_t name = name_record(region);
        /* The only node that is made here is the root of a team's worker. */
        if (name) record = new_record(thread, kind, kind == KIND_NODE ? 0 : name, link);
        *edge_slot(thread, key_of(kind, link), region) = (struct edge){key_of(kind, link), region, record, NULL};
        thread->edge_count++;
    }
    unlock();
    return record;
}
