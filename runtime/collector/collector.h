/* The collector: a PerfStubs and TaskStubs tool that keeps each thread's call tree in a mapped file.
 * Once a call path exists, timing it takes no lock, allocation or system call. */
#ifndef ACCINST_COLLECTOR_H
#define ACCINST_COLLECTOR_H

#include <time.h>

#include "../abi.h"
#include "../guest/memory.h"
#include "format.h"

#pragma GCC visibility push(hidden)

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* A timer's handle. There is one for each name, and it is never freed. It shares no cache line with
 * what threads write. */
struct region {
    _Alignas(64) size_t hash;
    struct region *next;
    /* Its name record in this process's file, or 0 if there is none yet. */
    _Atomic uint32_t record;
    /* The digest of the text that its file was compiled from, as its name record has it. It needs `store_lock`. */
    uint64_t digest;
    /* A node of the task graph whose time another region already has. */
    bool is_launch;
    /* What its directive is. */
    bool is_parallel, is_task, is_target, is_openacc, is_do_concurrent;
    /* Whether it times a call of MPI. */
    bool is_call_site;
    _Atomic bool is_command;
    /* Null unless it is being tuned. */
    const struct tuning *tuning;
    /* The address that it was last found by: a nameless task's function, or an argument's name. */
    const void *_Atomic address;
    char name[];
};

/* Where the time of `region` goes when it starts under `parent`. */
struct edge {
    const struct record *parent;
    struct region *region;
    struct record *node, *tally;
};

struct frame {
    struct region *region;
    struct record *node, *tally;
    /* Negated for a call inside another of the same region, and 0 for one that throttling does not time. */
    int64_t started;
};

enum { NAME_CACHE_SIZE = 64 };

struct thread {
    /* `base` is the frame of the root node, which never stops. */
    struct frame *top, *last, *base;
    struct record *root;
    struct edge *edges;
    size_t edge_mask, edge_count;
    /* Records are taken a page at a time, so that threads share no cache line. */
    struct record *spare, *spare_end;
    uint32_t number;
    struct thread *next_idle;
    /* The name record of the last region that started outside all others, and the root's time at that moment. */
    struct {
        uint32_t after;
        int64_t mark;
    } gap;
    struct pool pool;
    struct {
        /* The ticks of the first look at the kernel's figures and of the next, and its count of waiting at the last. */
        int64_t first, due, queued;
        bool has_looked;
    } scheduling;
    struct region *by_address[NAME_CACHE_SIZE];
    struct {
        uint64_t *chunk, *next, *end;
        int64_t last_tick;
        /* Set once the trace has no more room. */
        struct record *dropped;
    } trace;
    /* Takes the figures that the file has no room for. */
    struct record overflow;
};

/* clock.c */
extern bool uses_cycle_counter;
void choose_clock(void);
/* The tick at which the process loaded the collector. In a forked child it is the present one. */
int64_t start_of_process(void);
/* Measured since the collector was loaded, which is why it waits when little time has passed. */
double ticks_per_second(void);
double clock_cost(void);
int64_t nanoseconds(void);
/* Outside these two ticks the clock stands still, and nothing is counted. */
extern int64_t window_start, window_end;
int64_t nanoseconds_in_window(void);
/* In nanoseconds since 1970. */
int64_t calendar_time(int64_t tick);

static inline bool is_in_window(int64_t tick) { return tick > window_start && tick < window_end; }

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

static inline int64_t ticks(void) { return LIKELY(uses_cycle_counter) ? cycles() : nanoseconds_in_window(); }

/* timers.c. While the program has paused, nothing new is timed or counted. */
extern _Atomic bool is_paused;

static inline bool is_measuring(void) { return !is_paused && (LIKELY(uses_cycle_counter) || is_in_window(ticks())); }

/* names.c */
struct region *find_region(const char *name);
/* The same, but quicker for a name that the thread has seen at that address. */
struct region *region_named(struct thread *thread, const char *name);
struct region *region_of_function(struct thread *thread, const void *function);
void note_text(const char *name, uint64_t digest);

static inline struct region **cached_region(struct thread *thread, const void *address) {
    return &thread->by_address[((uintptr_t)address * 0x9e3779b97f4a7c15u >> 32) % NAME_CACHE_SIZE];
}

/* These need `store_lock`. The first returns 0 when the file has no room. */
uint32_t name_record(struct region *region);
void forget_name_records(void);

/* store.c */
extern pthread_mutex_t store_lock;
/* Null until the first record is taken. */
extern struct header *_Atomic header;
extern char trace_path[];
void set_flag(enum flag flag);
/* Gives a file blocks for so many bytes from an offset, or with no file checks that it may. Returns an errno, or 0. */
int allocate_blocks(int file, size_t offset, size_t length);
uint32_t record_index(const struct record *record);
struct record *record_at(uint32_t index);
/* The rest need `store_lock`. This returns null when the file has no room, which it has then reported. */
struct record *take_records(size_t count);
/* Lets go of the parent's file in a forked child. */
void forget_store(void);

/* loss.c */
/* Call it before the program's own code runs, which may give up the right to open files. */
void prepare_for_loss(const char *folder);
/* Tells accview that figures will be missing. From then on, no record is taken. */
void report_loss(int error);
extern _Atomic bool has_lost;

/* scheduling.c */
/* Call it on a thread of a team, once `scheduling.due` has passed. */
void look_at_scheduling(struct thread *thread, int64_t now);

/* publish.c. Only a process on another host than accview's has a `snapshot_path`. */
extern char snapshot_path[];
/* Returns an errno, or 0. */
int publish(void);
/* Snapshots are published as long as a thread is timed. These need `store_lock`. */
void count_timed_threads(int change);
void forget_publisher(void);

/* timers.c */
/* A call path whose calls are shorter than this many ticks on average is throttled. */
extern int64_t throttle_below;
/* Starts timing the top frame, if throttling has left it untimed. */
void time_top_frame(struct thread *thread);
EXPORT void ps_tool_timer_stop(void *region);

/* tuning.c */
bool is_tuning(void);
/* Null for a timer that is not being tuned. */
const struct tuning *find_tuning(const char *place);
void begin_tuning(const struct tuning *tuning);
void end_tuning(const struct tuning *tuning);

/* usage.c */
void note_usage(void);

/* values.c */
void sample(struct region *name, enum source source, double value);

/* tree.c */
/* `quick_thread` is the same, but null unless the clock is the cycle counter and nothing is throttled, traced, tuned or
 * counted. */
extern THREAD_LOCAL struct thread *current_thread, *quick_thread;
/* Set while the C library may allocate on our behalf, perhaps under `store_lock`. That is not counted. */
extern THREAD_LOCAL bool is_in_collector;
/* Set once a thread has handed its tree on. */
extern THREAD_LOCAL bool thread_has_ended;
/* Each returns null when memory is short. */
struct thread *adopt_thread(void);
struct edge *add_edge(struct thread *thread, struct record *parent, struct region *region);
bool grow_stack(struct thread *thread);
/* This one returns the thread's overflow instead. */
struct record *add_record(struct thread *thread, struct region *region, enum kind kind, uint32_t link);

static inline struct thread *this_thread(void) { return LIKELY(current_thread) ? current_thread : adopt_thread(); }

static inline struct pool *own_pool(void) { return current_thread ? &current_thread->pool : NULL; }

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

/* Records outside the call tree are found among its edges, under a parent that no node can be. */
static inline const struct record *key_of(enum kind kind, uint32_t link) {
    return (const struct record *)(uintptr_t)(((uint64_t)link * 0x10011 + kind) * sizeof(struct edge) + 1);
}

/* The thread's one record with this region, kind and link. */
static inline struct record *record_for(struct thread *thread, struct region *region, enum kind kind, uint32_t link) {
    struct edge *edge = edge_slot(thread, key_of(kind, link), region);
    return LIKELY(edge->region) ? edge->node : add_record(thread, region, kind, link);
}

/* The stack must have room. */
static inline void push(struct thread *thread, const struct edge *edge, int64_t now) {
    struct frame *frame = ++thread->top;
    struct record *node = edge->node, *tally = edge->tally;
    int64_t inclusive = GET(tally->inclusive);
    *frame = (struct frame){edge->region, node, tally, now};
    struct record *parent = frame[-1].node;
    ADD(parent->exclusive, now);
    ADD(node->exclusive, -now);
    /* In recursion the outermost call holds the inclusive time. */
    if (LIKELY(inclusive > RUNNING)) {
        PUT(tally->opened, now);
        PUT(tally->inclusive, inclusive - now);
    } else {
        PUT(node->last_event, now);
        frame->started = -now;
    }
}

/* Returns how long the frame lasted. */
static inline int64_t pop(struct thread *thread, int64_t now) {
    struct frame *frame = thread->top--;
    struct record *node = frame->node, *tally = frame->tally, *parent = frame[-1].node;
    int64_t started = frame->started;
    PUT(node->last_event, now);
    ADD(node->exclusive, now);
    ADD(parent->exclusive, -now);
    if (!LIKELY(started > 0)) return now + started;
    ADD(tally->inclusive, now);
    return now - started;
}

static inline void note_duration(struct record *tally, int64_t duration) {
    if (duration < GET(tally->shortest)) PUT(tally->shortest, duration);
    if (duration > GET(tally->longest)) PUT(tally->longest, duration);
}

#pragma GCC visibility pop

#endif
