/* Stands in front of libgomp, to learn of teams, waits and tasks. Every call is passed on with its meaning intact. */
#include "gomp.h"

#include <stdarg.h>

#include "devices.h"

typedef void body(void *);

/* Declares `gomp`, and `real`, the function that the one being defined stands in for. */
#define FIND(name, code)                                                                          \
    const struct gomp *gomp = global_gomp;                                                        \
    if (!LIKELY(gomp && gomp->name)) gomp = find_gomp(code, #name, offsetof(struct gomp, name)); \
    __typeof__(name) *real = (__typeof__(name) *)gomp->name
#define CALLER __builtin_return_address(0)

struct parallel {
    /* GOMP_parallel_reductions reads the first word of a body's data. */
    void *reductions;
    body *function;
    void *data;
    const struct gomp *gomp;
    struct team team;
};

static void run_share(void *pointer) {
    struct parallel *parallel = pointer;
    const struct gomp *gomp = team_gomp = parallel->gomp;
    struct strand strand;
    join_team(&parallel->team, &strand, (unsigned)((int (*)(void))gomp->omp_get_thread_num)(),
              (unsigned)((int (*)(void))gomp->omp_get_num_threads)());
    parallel->function(parallel->data);
    leave_team(&strand);
}

/* Makes `function` and `data` those of `run_share`. */
static void begin(struct parallel *parallel, const struct gomp *gomp, body **function, void **data) {
    if (!gomp->is_watched) return;
    parallel->function = *function;
    parallel->data = *data;
    parallel->gomp = gomp;
    open_team(&parallel->team);
    *function = run_share;
    *data = parallel;
}

#define PARALLEL(name, parameters, arguments)           \
    EXPORT void name parameters {                       \
        FIND(name, (void *)function);                   \
        struct parallel parallel;                       \
        begin(&parallel, gomp, &function, &data);       \
        real arguments;                                 \
        if (gomp->is_watched) close_team(&parallel.team); \
    }
#define TEAM body *function, void *data, unsigned threads
#define CHUNKED_LOOP(name)                                                            \
    PARALLEL(name, (TEAM, long start, long end, long step, long chunk, unsigned flags), \
             (function, data, threads, start, end, step, chunk, flags))
#define RUNTIME_LOOP(name)                                                                                             \
    PARALLEL(name, (TEAM, long start, long end, long step, unsigned flags),                                            \
             (function, data, threads, start, end, step, flags))

PARALLEL(GOMP_parallel, (TEAM, unsigned flags), (function, data, threads, flags))
PARALLEL(GOMP_parallel_sections, (TEAM, unsigned count, unsigned flags), (function, data, threads, count, flags))
GOMP_CHUNKED_LOOPS(CHUNKED_LOOP)
GOMP_RUNTIME_LOOPS(RUNTIME_LOOP)

EXPORT unsigned GOMP_parallel_reductions(TEAM, unsigned flags) {
    FIND(GOMP_parallel_reductions, (void *)function);
    struct parallel parallel;
    parallel.reductions = *(void **)data;
    begin(&parallel, gomp, &function, &data);
    unsigned size = real(function, data, threads, flags);
    if (gomp->is_watched) close_team(&parallel.team);
    return size;
}

#define AROUND(name, parameters, arguments, before, after) \
    EXPORT void name parameters {                          \
        FIND(name, CALLER);                                \
        if (gomp->is_watched) before;                      \
        real arguments;                                    \
        if (gomp->is_watched) after;                       \
    }
#define BARRIER(name) AROUND(name, (void), (), enter_barrier(), leave_barrier())
#define LOCK(name) AROUND(name, (void), (), set_wait(AT_LOCK), set_wait(WORKING))
#define NAMED_LOCK(name) AROUND(name, (void *lock), (lock), set_wait(AT_LOCK), set_wait(WORKING))
#define CANCELLABLE_BARRIER(name)               \
    EXPORT bool name(void) {                    \
        FIND(name, CALLER);                     \
        if (gomp->is_watched) enter_barrier();  \
        bool is_cancelled = real();             \
        if (gomp->is_watched) leave_barrier();  \
        return is_cancelled;                    \
    }

GOMP_BARRIERS(BARRIER)
GOMP_CANCELLABLE_BARRIERS(CANCELLABLE_BARRIER)
GOMP_LOCKS(LOCK)
GOMP_NAMED_LOCKS(NAMED_LOCK)

/* These are timed here under every runtime. Through OMPT, an old libomp tells of an `omp_test_lock` that
 * fails as of a wait that never ends. */
#define LOCK_ROUTINE(name)         \
    EXPORT void name(void *lock) { \
        FIND(name, CALLER);        \
        set_wait(AT_LOCK);         \
        real(lock);                \
        set_wait(WORKING);         \
    }
LOCK_ROUTINES(LOCK_ROUTINE)

/* There is an index for each loop of the nest, and only libgomp knows how many. More than any nest has are passed on.
 * The surplus comes from the caller's stack, and is never looked at. */
#define EIGHT(list, first) list[first], list[first + 1], list[first + 2], list[first + 3], \
    list[first + 4], list[first + 5], list[first + 6], list[first + 7]
#define DOACROSS(name, type)                                                                     \
    EXPORT __attribute__((no_sanitize("address", "thread"))) void name(type outermost, ...) {    \
        FIND(name, CALLER);                                                                      \
        type inner[32];                                                                          \
        va_list list;                                                                            \
        va_start(list, outermost);                                                               \
        for (size_t at = 0; at < sizeof inner / sizeof *inner; at++) inner[at] = va_arg(list, type); \
        va_end(list);                                                                            \
        set_wait(AT_LOCK);                                                                       \
        real(outermost, EIGHT(inner, 0), EIGHT(inner, 8), EIGHT(inner, 16), EIGHT(inner, 24));   \
        set_wait(WORKING);                                                                       \
    }
DOACROSS(GOMP_doacross_wait, long)
DOACROSS(GOMP_doacross_ull_wait, unsigned long long)

/* This one is libomp's. OMPT does not tell of such a wait. */
EXPORT void __kmpc_doacross_wait(void *place, int thread, const int64_t *indices) {
    FIND(__kmpc_doacross_wait, CALLER);
    set_wait(AT_LOCK);
    real(place, thread, indices);
    set_wait(WORKING);
}

static void in_strand(void (*action)(struct strand *)) {
    if (current_strand()) action(current_strand());
}

AROUND(GOMP_single_copy_end, (void *data), (data), set_wait(AT_BARRIER), set_wait(WORKING))
AROUND(GOMP_taskwait, (void), (), set_wait(AT_BARRIER), leave_taskwait())
AROUND(GOMP_taskwait_depend, (void **items), (items), set_wait(AT_BARRIER),
       (set_wait(WORKING), set_flag(FLAG_SPAN_IS_SHORT)))
AROUND(GOMP_taskgroup_start, (void), (), in_strand(open_taskgroup), (void)0)
AROUND(GOMP_taskgroup_end, (void), (), set_wait(AT_BARRIER), (set_wait(WORKING), in_strand(close_taskgroup)))

EXPORT void *GOMP_single_copy_start(void) {
    FIND(GOMP_single_copy_start, CALLER);
    if (gomp->is_watched) set_wait(AT_BARRIER);
    void *data = real();
    if (gomp->is_watched) set_wait(WORKING);
    return data;
}

/* libgomp lays out a task's data itself, so there is no room there for the body. Each body gets a function of ours. */
enum { MOST_BODIES = 256 };
static body *_Atomic bodies[MOST_BODIES];

static __attribute__((noinline)) void run_task(void *data, size_t slot) {
    enum wait wait = context.wait;
    struct strand *strand = context.strand;
    switch_task(WORKING);
    context.strand = &unseen_task;
    bodies[slot](data);
    context.strand = strand;
    switch_task(wait);
}

#define FOUR(X, n) X(n##0) X(n##1) X(n##2) X(n##3)
#define SIXTEEN(X, n) FOUR(X, n##0) FOUR(X, n##1) FOUR(X, n##2) FOUR(X, n##3)
#define SIXTY_FOUR(X, n) SIXTEEN(X, n##0) SIXTEEN(X, n##1) SIXTEEN(X, n##2) SIXTEEN(X, n##3)
/* The argument is four digits in base 4, after a 1 that keeps it from being octal. */
#define EACH_SLOT(X) SIXTY_FOUR(X, 10) SIXTY_FOUR(X, 11) SIXTY_FOUR(X, 12) SIXTY_FOUR(X, 13)
#define DEFINE_RUNNER(n)                                                                                               \
    static void run_##n(void *data) {                                                                                  \
        run_task(data, n % 10 + n / 10 % 10 * 4 + n / 100 % 10 * 16 + n / 1000 % 10 * 64);                             \
    }
#define LIST_RUNNER(n) run_##n,
EACH_SLOT(DEFINE_RUNNER)
static body *const runners[MOST_BODIES] = {EACH_SLOT(LIST_RUNNER)};

static body *runner_for(body *function) {
    size_t first = (size_t)((uintptr_t)function * 0x9e3779b97f4a7c15u >> 32);
    for (size_t tried = 0; tried < MOST_BODIES; tried++) {
        size_t slot = (first + tried) % MOST_BODIES;
        body *held = bodies[slot];
        if (!held && atomic_compare_exchange_strong(&bodies[slot], &held, function)) held = function;
        if (held == function) return runners[slot];
    }
    /* This task will start unannounced, and must not take the tick of the one that it runs in. */
    context.wait_ended = 0;
    return function;
}

#define TASK body *function, void *data, void *copy, long size, long alignment

EXPORT void GOMP_task(TASK, bool may_defer, unsigned flags, void **depend, int priority, void *detach) {
    enum { FINAL = 2 };
    FIND(GOMP_task, (void *)function);
    if (gomp->is_watched) note_task_kind(!may_defer, flags & FINAL), function = runner_for(function);
    real(function, data, copy, size, alignment, may_defer, flags, depend, priority, detach);
}

#define TASKLOOP(name, type)                                                                                    \
    EXPORT void name(TASK, unsigned flags, unsigned long tasks, int priority, type start, type end, type step) { \
        FIND(name, (void *)function);                                                                           \
        if (gomp->is_watched) set_wait(AT_BARRIER), function = runner_for(function);                            \
        real(function, data, copy, size, alignment, flags, tasks, priority, start, end, step);                  \
        if (gomp->is_watched) set_wait(WORKING);                                                                \
    }
TASKLOOP(GOMP_taskloop, long)
TASKLOOP(GOMP_taskloop_ull, unsigned long long)

enum { NOWAIT = 1, HOST_FALLBACK = -2 };
static _Atomic bool has_device_code;

AROUND(GOMP_offload_register_ver, (unsigned version, const void *table, int type, const void *image),
       (version, table, type, image), has_device_code = true, watch_device_code())

#define MAPS size_t count, void **addresses, size_t *sizes, unsigned short *kinds, unsigned flags, void **depend

EXPORT void GOMP_target_ext(int device, body *function, MAPS, void **arguments) {
    FIND(GOMP_target_ext, (void *)function);
    if (gomp->is_watched && current_thread) {
        bool is_on_host =
            !has_device_code || device == HOST_FALLBACK || ((int (*)(void))gomp->omp_get_num_devices)() == 0;
        note_construct((struct construct){.is_on_host = is_on_host, .is_deferred = flags & NOWAIT});
        if (!is_on_host) note_launch(NOT_TIMED);
        else if (flags & NOWAIT) function = runner_for(function);
    }
    real(device, function, count, addresses, sizes, kinds, flags, depend, arguments);
}

static void note_data_construct(unsigned flags) {
    if (current_thread && flags & NOWAIT) note_construct((struct construct){.is_deferred = true});
}

#define TARGET_DATA(name)                                                                                              \
    AROUND(name, (int device, MAPS), (device, count, addresses, sizes, kinds, flags, depend),                          \
           note_data_construct(flags), (void)0)
GOMP_TARGET_DATA(TARGET_DATA)

#define DATA_EDGE(name, parameters, arguments) AROUND(name, parameters, arguments, begin_data_edge(), end_data_edge())
#define DATA_START(name)                                                                               \
    DATA_EDGE(name, (int device, size_t count, void **addresses, size_t *sizes, unsigned short *kinds), \
              (device, count, addresses, sizes, kinds))
DATA_START(GOMP_target_data_ext)
DATA_START(GOACC_data_start)
DATA_EDGE(GOMP_target_end_data, (void), ())
DATA_EDGE(GOACC_data_end, (void), ())
