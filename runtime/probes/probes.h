/* The layer between instrumented code and the stubs. It keeps what the code has no place for: a handle for each
 * timer, a stack for each thread that keeps timers nested, and the ids and parents of tasks. */
#ifndef ACCINST_PROBES_H
#define ACCINST_PROBES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "../abi.h"
#include "../guest/memory.h"
#include "../include/accinst.h"

#pragma GCC visibility push(hidden)

/* One instrumented directive. Sites are never freed, and share no cache line with what threads write. */
struct site {
    _Alignas(64) uint64_t tag;
    struct site *next;
    _Atomic(void *) timer;
    /* What the collector knows its name by. */
    _Atomic(void *) collector_name;
    /* Its stop may be skipped, or come on another thread, so its timer stops as soon as it starts. */
    bool is_count_only;
    char *name;
    char *launch_name;
};

/* Above the top of the stack, `task` and `waiter` are null. */
struct frame {
    uint64_t tag;
    void *timer;
    /* The task that started with this frame, or the launch that it stands for. */
    struct task *task;
    /* The task that yielded for as long as this frame lasts. */
    struct task *waiter;
};

/* A growing list of task ids, or of other 64-bit values. Most hold one, which is in place while `capacity` is 0. */
struct ids {
    union {
        uint64_t one, *many;
    };
    uint32_t count, capacity;
};

struct thread {
    /* `base` is a frame with no tag, below all real ones. */
    struct frame *top, *last, *base;
    struct task *task;
    /* What the thread's implicit task knows of its children's dependences, and of the OpenACC queues. */
    struct dependences *dependences, *queues;
    /* Pairs of an `accinst_order` and its key, for the next task. */
    struct ids pending;
    /* The parents of the task that is being created, and the tasks that it has pushed out of a table. */
    struct ids parents, forgotten;
    uint64_t next_id;
    struct pool pool;
};

enum tools { TOOLS_UNKNOWN, TOOLS_NONE, TOOLS_TIMERS, TOOLS_TASKS };
extern _Atomic enum tools accinst_tools;
extern _Thread_local struct thread accinst_thread;

/* Only a thread that has a stack empties its pool when it ends. */
static inline struct pool *pool_of(struct thread *thread) { return thread->base ? &thread->pool : NULL; }

static inline bool is_off(void) {
    return __atomic_load_n(&accinst_is_off, __ATOMIC_RELAXED);
}

static inline uint64_t tag_value(const char *tag) {
    uint64_t value;
    memcpy(&value, tag, sizeof value);
    return value;
}

/* sites.c */
enum { SITE_BUCKET_BITS = 13 };
extern _Atomic(struct site *) accinst_sites[1 << SITE_BUCKET_BITS];
/* libgomp keeps an untied task on the thread that started it. Other runtimes need not. */
extern bool accinst_has_libgomp;
/* Null unless the tool is the collector. */
extern const struct collector_calls *accinst_collector;
/* Tells accview, if it runs the program, that calls will be missing. */
void accinst_report_loss(int error);
/* Looks for tools on the first call. */
enum tools accinst_find_tools(void);
/* Returns null when no tool is loaded or memory is short. `length` may overstate a name that ends with NUL. */
struct site *accinst_add_site(uint64_t tag, const char *name, size_t length);
void *accinst_site_timer(struct site *site);

static inline size_t bucket_of(uint64_t tag) {
    return (size_t)((tag * 0x9e3779b97f4a7c15u) >> (64 - SITE_BUCKET_BITS));
}

static inline struct site *find_site(uint64_t tag) {
    struct site *site = atomic_load_explicit(&accinst_sites[bucket_of(tag)], memory_order_acquire);
    while (site && site->tag != tag) site = site->next;
    return site;
}

/* regions.c */
/* The timer of the first ordinary site in each bucket, which spares most starts a walk along pointers.
 * A shortcut is written once, its tag last. */
struct shortcut {
    _Atomic uint64_t tag;
    _Atomic(void *) timer;
};
extern struct shortcut accinst_shortcuts[1 << SITE_BUCKET_BITS];
/* Returns false when memory is short. */
bool accinst_grow_stack(struct thread *thread);
void accinst_start_slowly(uint64_t tag, const char *name, size_t length);
void accinst_stop_slowly(uint64_t tag);
/* In tasks.c. It stops the top frame's timer, finishes its task and resumes its waiter. */
void accinst_pop(struct thread *thread);

/* Returns null when memory is short. */
static inline struct frame *push_frame(struct thread *thread, uint64_t tag) {
    if (thread->top == thread->last && !accinst_grow_stack(thread)) return NULL;
    *++thread->top = (struct frame){.tag = tag};
    return thread->top;
}

static inline void start_region(const char *tag_text, const char *name, size_t length) {
    struct thread *thread = &accinst_thread;
    uint64_t tag = tag_value(tag_text);
    struct shortcut *shortcut = &accinst_shortcuts[bucket_of(tag)];
    struct frame *top = thread->top;
    if (LIKELY(atomic_load_explicit(&shortcut->tag, memory_order_acquire) == tag && top != thread->last)) {
        void *timer = atomic_load_explicit(&shortcut->timer, memory_order_relaxed);
        thread->top = top + 1;
        top[1].tag = tag;
        top[1].timer = timer;
        ps_timer_start_(timer);
    } else {
        accinst_start_slowly(tag, name, length);
    }
}

static inline void stop_region(const char *tag_text) {
    struct thread *thread = &accinst_thread;
    struct frame *top = thread->top;
    if (LIKELY(top && top->tag == tag_value(tag_text) && !((uintptr_t)top->task | (uintptr_t)top->waiter))) {
        thread->top = top - 1;
        ps_timer_stop_(top->timer);
    } else if (top && top->tag == tag_value(tag_text)) {
        accinst_pop(thread);
    } else {
        accinst_stop_slowly(tag_value(tag_text));
    }
}

/* tasks.c */
void *accinst_create_task(const char *tag, const char *name, size_t length);
/* Takes the top frame off the stack. */
static inline struct frame take_top(struct thread *thread) {
    struct frame frame = *thread->top;
    *thread->top-- = (struct frame){0};
    return frame;
}

/* work.c. It is null unless the tool is the collector. */
extern note_work *accinst_note_work;

/* ids.c */
/* Returns false when memory is short. */
bool accinst_grow_ids(struct thread *thread, struct ids *ids);
void accinst_free_ids(struct thread *thread, struct ids *ids);
/* Sorts them, and leaves out repeats and the id `own`. */
void accinst_keep_distinct(struct ids *ids, uint64_t own);

static inline uint64_t *items_of(struct ids *ids) { return ids->capacity ? ids->many : &ids->one; }

static inline void append(struct thread *thread, struct ids *ids, uint64_t id) {
    bool has_room = ids->count < ids->capacity || ids->count == 0;
    if (LIKELY(has_room) || accinst_grow_ids(thread, ids)) items_of(ids)[ids->count++] = id;
}

/* dependences.c */
/* Records the thread's pending dependences as those of task `id`, and adds its predecessors to the thread's
 * `parents`. `siblings` is the table of the task that creates it. Returns how many times tables now mention it. */
size_t accinst_resolve(struct thread *thread, struct dependences **siblings, uint64_t id);
/* Its tasks join the thread's `forgotten`. */
void accinst_free_dependences(struct thread *thread, struct dependences *table);

/* Tells the collector of the tasks that no new one can depend on, once there are so many. */
static inline void pass_on_forgotten(struct thread *thread, size_t least) {
    if (thread->forgotten.count < least) return;
    accinst_collector->forget(items_of(&thread->forgotten), thread->forgotten.count);
    thread->forgotten.count = 0;
}

#pragma GCC visibility pop

#endif
