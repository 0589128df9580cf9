/* The layer between instrumented code and the stubs. It keeps what the code has no place for: a handle for each
 * timer, a stack for each thread that keeps timers nested, and the ids and parents of tasks. */
#ifndef ACCINST_PROBES_H
#define ACCINST_PROBES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "../abi.h"
#include "../include/accinst.h"

#pragma GCC visibility push(hidden)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* One instrumented directive. Sites are never freed, and share no cache line with what threads write. */
struct site {
    _Alignas(64) uint64_t tag;
    struct site *next;
    _Atomic(void *) timer;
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

/* A growing list of task ids, or of other 64-bit values. */
struct ids {
    uint64_t *items;
    size_t count, capacity;
};

struct thread {
    /* `base` is a frame with no tag, below all real ones. */
    struct frame *top, *last, *base;
    struct task *task;
    /* What the thread's implicit task knows of its children's dependences, and of the OpenACC queues. */
    struct dependences *dependences, *queues;
    /* Pairs of an `accinst_order` and its key, for the next task. */
    struct ids pending;
    struct ids parents;
    uint64_t next_id;
    /* The memory of a task that has ended, for the next. */
    struct task *spare_task;
};

enum tools { TOOLS_UNKNOWN, TOOLS_NONE, TOOLS_TIMERS, TOOLS_TASKS };
extern _Atomic enum tools accinst_tools;
extern _Thread_local struct thread accinst_thread;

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
/* Returns null when memory is short. */
struct frame *accinst_push(struct thread *thread, uint64_t tag);
void accinst_start_slowly(uint64_t tag, const char *name, size_t length);
void accinst_stop_slowly(uint64_t tag);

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
/* Stops the top frame's timer, finishes its task and resumes its waiter. */
void accinst_pop(struct thread *thread);

/* dependences.c */
void accinst_append(struct ids *ids, uint64_t id);
/* Records the thread's pending dependences as those of task `id`, and adds its predecessors to the thread's
 * `parents`. `siblings` is the table of the task that creates it. */
void accinst_resolve(struct thread *thread, struct dependences **siblings, uint64_t id);
void accinst_free_dependences(struct dependences *table);

#pragma GCC visibility pop

#endif
