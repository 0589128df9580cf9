/* The tool side of OMPT. The declarations follow chapter 19 of OpenMP 5.2, and chapter 33 of 6.0. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

#include "binding.h"
#include "devices.h"
#include "teams.h"

typedef union {
    uint64_t value;
    void *pointer;
} data;

enum { BEGIN = 1, END = 2 };
enum { TASKWAIT = 5, TASKGROUP = 6, REDUCTION = 7, END_OF_PARALLEL = 9, END_OF_TEAMS = 10 };
enum { INITIAL_TASK = 1, TASKWAIT_TASK = 0x10, UNDEFERRED = 0x8000000, FINAL = 0x20000000, LEAGUE = 0x40000000 };

/* An implicit task. A worker hears of its end only when it next wakes, when the team is gone. */
struct share {
    struct share *outer;
    unsigned size;
    bool has_left;
    struct strand strand;
};

static THREAD_LOCAL struct share *share;

static void on_parallel_begin(data *task, const void *frame, data *parallel, unsigned threads, int flags) {
    (void)task, (void)frame, (void)threads;
    parallel->pointer = flags & LEAGUE ? NULL : allocate(own_pool(), sizeof(struct team));
    if (parallel->pointer) open_team(parallel->pointer);
}

static void on_parallel_end(data *parallel) {
    if (parallel->pointer) close_team(parallel->pointer);
    release(own_pool(), parallel->pointer, sizeof(struct team));
    parallel->pointer = NULL;
}

static void leave_share(void) {
    if (share && !share->has_left) share->has_left = true, leave_team(&share->strand);
}

static void on_implicit_task(int endpoint, data *parallel, data *task, unsigned size, unsigned number, int flags) {
    (void)task;
    if (flags & INITIAL_TASK) return;
    if (endpoint == BEGIN) {
        struct share *new = allocate(own_pool(), sizeof *new);
        if (!new) return;
        new->outer = share;
        new->size = size;
        new->has_left = !parallel || !parallel->pointer;
        share = new;
        if (!new->has_left) join_team(parallel->pointer, &new->strand, number, size);
    } else if (share) {
        struct share *old = share;
        /* Before version 19, libomp does not tell the last barrier from the others, and its join may be gone. */
        if (number > 0) old->strand.barrier = NULL;
        leave_share();
        share = old->outer;
        release(own_pool(), old, sizeof *old);
        if (number > 0) context = (struct context){0};
    }
}

static void on_wait(int kind, int endpoint, data *parallel, data *task) {
    if (kind == REDUCTION || kind == END_OF_TEAMS) return;
    if (kind == TASKWAIT || kind == TASKGROUP) {
        if (endpoint == BEGIN) set_wait(AT_BARRIER);
        else if (kind == TASKWAIT) leave_taskwait();
        else set_wait(WORKING);
    } else if (endpoint == BEGIN) {
        /* At a team's end, libomp copies this word to where `taskwait depend` later asserts that it finds 0. */
        if (task) task->value = 0;
        if (kind == END_OF_PARALLEL) leave_share();
        else enter_barrier();
    } else if (parallel && kind != END_OF_PARALLEL) {
        leave_barrier();
    }
}

static void on_sync_region(int kind, int endpoint) {
    struct strand *strand = kind == TASKGROUP ? current_strand() : NULL;
    if (strand) (endpoint == BEGIN ? open_taskgroup : close_taskgroup)(strand);
}

/* gomp.c times `omp_set_lock`, unless the runtime is linked into the program. */
static bool sees_lock_routines;

static bool is_timed_lock(int kind) {
    enum { LOCK = 1, CRITICAL = 5, ORDERED = 7 };
    return (kind == LOCK && !sees_lock_routines) || kind == CRITICAL || kind == ORDERED;
}

static void on_acquire(int kind) {
    if (is_timed_lock(kind)) set_wait(AT_LOCK);
}

static void on_acquired(int kind) {
    if (is_timed_lock(kind)) set_wait(WORKING);
}

/* A task that does not run keeps its thread's context in its one word: a strand or a region, and these bits. */
enum { WAIT_BITS = 3, IS_TARGET = 4 };

static void on_task_create(data *creator, const void *frame, data *task, int flags) {
    (void)creator, (void)frame;
    struct region *region = current_thread ? current_thread->top->region : NULL;
    if (flags & TASKWAIT_TASK) {
        if (!context.new_task && !(region && region->is_target)) set_flag(FLAG_SPAN_IS_SHORT);
    } else if (region && region->is_target) {
        note_construct((struct construct){.is_deferred = !(flags & UNDEFERRED)});
        task->value = (uintptr_t)region | IS_TARGET;
    } else {
        /* In a team of one, libomp calls every task undeferred. */
        note_task_kind(flags & UNDEFERRED && share && share->size > 1, flags & FINAL);
        task->pointer = &unseen_task;
    }
}

static void on_task_schedule(data *prior, int status, data *next) {
    enum { EARLY_FULFILL = 5, LATE_FULFILL = 6 };
    if (!next || status == EARLY_FULFILL || status == LATE_FULFILL) return;
    uintptr_t own =
        context.deferred_target ? (uintptr_t)context.deferred_target | IS_TARGET : (uintptr_t)context.strand;
    if (prior) prior->value = own | context.wait;
    void *pointer = (void *)(uintptr_t)(next->value & ~(uint64_t)(WAIT_BITS | IS_TARGET));
    context.deferred_target = next->value & IS_TARGET ? pointer : NULL;
    context.strand = next->value & IS_TARGET ? &unseen_task : pointer;
    switch_task((enum wait)(next->value & WAIT_BITS));
}

/* Only LLVM's plugin for the host's own kind of processor has finished an operation when it returns. */
static _Atomic bool devices_are_synchronous = true;
static THREAD_LOCAL int64_t operation_started;

/* The host has a number too, but runtimes differ on which. */
enum { MOST_DEVICES = 1024 };
static _Atomic bool is_started[MOST_DEVICES];

static bool is_device(int number) { return number >= 0 && number < MOST_DEVICES && is_started[number]; }

static void on_device(int number, const char *type) {
    if (number >= 0 && number < MOST_DEVICES) is_started[number] = true;
    runtime_tells_of_transfers = true;
    if (!type || strncmp(type, "generic", 7) != 0) devices_are_synchronous = false;
}

static int64_t time_operation(int endpoint) {
    int64_t now = header ? ticks() : 0, started = operation_started;
    operation_started = endpoint == BEGIN ? now : 0;
    return devices_are_synchronous && started ? now - started : NOT_TIMED;
}

static void on_target(int kind, int endpoint) {
    enum { ENTER_DATA = 2, EXIT_DATA = 3 };
    if (endpoint == BEGIN) note_construct((struct construct){.is_watched = true});
    if (kind == ENTER_DATA || kind == EXIT_DATA) (endpoint == BEGIN ? begin_data_edge : end_data_edge)();
}

static void on_submit(int endpoint) {
    int64_t time = time_operation(endpoint);
    if (endpoint != BEGIN) note_launch(time);
}

/* A rectangular transfer has one of these in place of each address. */
struct subvolume {
    const void *base;
    uint64_t element_size, dimensions;
    const uint64_t *volume;
};

static size_t bytes_in(const struct subvolume *part) {
    size_t bytes = part->element_size;
    for (uint64_t at = 0; at < part->dimensions; at++) bytes *= part->volume[at];
    return bytes;
}

/* Since OpenMP 6.0, only the devices' numbers tell the direction. */
static void on_data(int endpoint, data *task, data *target, uint64_t *id, int operation, void *from, int from_device,
                    void *to, int to_device, size_t bytes) {
    enum { TO = 2, FROM = 3, TRANSFER = 7, RECTANGLE = 9, ASYNC = 16 };
    (void)task, (void)target, (void)id;
    int kind = operation & ~ASYNC;
    bool crosses = (kind == TRANSFER || kind == RECTANGLE) && is_device(from_device) != is_device(to_device);
    if (kind != TO && kind != FROM && !crosses) return;
    int64_t time = time_operation(endpoint);
    if (endpoint == BEGIN) return;
    enum direction direction = kind == TO || (crosses && is_device(to_device)) ? TO_DEVICE : FROM_DEVICE;
    if (kind == RECTANGLE) note_transfer(direction, NULL, bytes_in(from), time);
    else note_transfer(direction, direction == TO_DEVICE ? from : to, bytes, time);
}

typedef void function(void);

/* Each callback declares only as many of its arguments as it needs. */
static int initialize(function *(*look_up)(const char *)) {
    static const struct {
        int event;
        function *callback;
    } callbacks[] = {
        {3, (function *)on_parallel_begin}, {4, (function *)on_parallel_end},   {5, (function *)on_task_create},
        {6, (function *)on_task_schedule},  {7, (function *)on_implicit_task},  {12, (function *)on_device},
        {16, (function *)on_wait},          {23, (function *)on_sync_region},   {26, (function *)on_acquire},
        {27, (function *)on_acquired},      {33, (function *)on_target},        {34, (function *)on_data},
        {35, (function *)on_submit},
    };
    sees_lock_routines = next_definition("omp_set_lock");
    int (*set_callback)(int, function *) = (int (*)(int, function *))look_up("ompt_set_callback");
    for (size_t at = 0; set_callback && at < sizeof callbacks / sizeof *callbacks; at++)
        set_callback(callbacks[at].event, callbacks[at].callback);
    return set_callback != NULL;
}

static void finalize(void) {}

/* A runtime serves one tool, and the user's own comes first. */
EXPORT void *ompt_start_tool(unsigned version, const char *runtime) {
    static struct {
        function *initialize, *finalize;
        data own;
    } tool = {(function *)initialize, finalize, {0}};
    void *(*next)(unsigned, const char *);
    *(void **)&next = accinst_find_symbol_after("ompt_start_tool", &tool);
    void *other = next ? next(version, runtime) : NULL;
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    return other || (libraries && *libraries) ? other : &tool;
}
