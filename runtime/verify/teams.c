/* Follows OpenMP's threads: those that a kernel starts are the device's too, and waits on the host end
 * `nowait` work. */
#include "verify.h"

struct team {
    /* libgomp reads a region's task reductions from the first word of its data. */
    void *reductions;
    void (*function)(void *);
    void *data;
    struct launch *launch;
    const struct thread *starter;
    struct stack stack;
};

static void run_member(void *pointer) {
    const struct team *team = pointer;
    bool joins_kernel = team->launch && team->starter != &self;
    if (joins_kernel) {
        self.launch = team->launch;
        self.stack_top = (uintptr_t)__builtin_frame_address(0);
        self.outer_stack = &team->stack;
        note_worker_stack(self.stack_top);
        choose_paths();
    }
    team->function(team->data);
    if (team->launch) {
        /* Tasks that are left would run at the region's end, when the thread is the host's again. */
        FIND_NEXT(bool, GOMP_barrier_cancel, void);
        real();
    }
    settle_last_write();
    if (!joins_kernel) return;
    self.launch = NULL, self.stack_top = 0, self.outer_stack = NULL;
    choose_paths();
}

/* What the team may use of the starting thread's stack. */
static struct range shared_stack(const struct team *team) {
    uintptr_t start = (uintptr_t)team - SHARED_PART_OF_STACK;
    return (struct range){start, self.stack_top - start};
}

/* A watched kernel runs on one thread, unless it asks for more. Only its first thread is watched then. */
#define RUN_TEAM(call)                                                                         \
    struct team team = {NULL, function, data, self.launch, &self, {{0, 0}, self.outer_stack}}; \
    if (self.launch) team.stack.range = shared_stack(&team);                                   \
    if (self.is_watching && threads == 0) threads = 1;                                         \
    settle_last_write();                                                                       \
    call;                                                                                      \
    finish_tasks()

EXPORT void GOMP_parallel(void (*function)(void *), void *data, unsigned threads, unsigned flags) {
    FIND_REAL(GOMP_parallel);
    RUN_TEAM(real(run_member, &team, threads, flags));
}

EXPORT unsigned GOMP_parallel_reductions(void (*function)(void *), void *data, unsigned threads,
                                         unsigned flags) {
    FIND_REAL(GOMP_parallel_reductions);
    if (self.launch) self.launch->takes_locks = true;
    RUN_TEAM((team.reductions = *(void **)data, threads = real(run_member, &team, threads, flags)));
    return threads;
}

EXPORT void GOMP_parallel_sections(void (*function)(void *), void *data, unsigned threads, unsigned count,
                                   unsigned flags) {
    FIND_REAL(GOMP_parallel_sections);
    RUN_TEAM(real(run_member, &team, threads, count, flags));
}

/* Those with `runtime` in their names have no chunk, so their flags pass in its place. */
#define LOOP(name)                                                                                 \
    EXPORT void name(void (*function)(void *), void *data, unsigned threads, long start, long end, \
                     long step, long chunk, long flags) {                                          \
        FIND_REAL(name);                                                                           \
        RUN_TEAM(real(run_member, &team, threads, start, end, step, chunk, flags));                \
    }
LOOP(GOMP_parallel_loop_static)
LOOP(GOMP_parallel_loop_dynamic)
LOOP(GOMP_parallel_loop_guided)
LOOP(GOMP_parallel_loop_runtime)
LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
LOOP(GOMP_parallel_loop_nonmonotonic_guided)
LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

/* We do not follow which tasks a wait is for, so any wait counts for all. Some of these take one argument,
 * and some return a truth value. */
#define WAIT(name)                     \
    EXPORT long name(void *argument) { \
        FIND_REAL(name);               \
        settle_last_write();           \
        finish_tasks();                \
        long result = real(argument);  \
        finish_tasks();                \
        return result;                 \
    }
WAIT(GOMP_barrier)
WAIT(GOMP_barrier_cancel)
WAIT(GOMP_loop_end)
WAIT(GOMP_loop_end_cancel)
WAIT(GOMP_sections_end)
WAIT(GOMP_sections_end_cancel)
WAIT(GOMP_taskwait)
WAIT(GOMP_taskwait_depend)
WAIT(GOMP_taskgroup_end)

/* A task of the host's that has dependences may follow any `nowait` work that has some. */
EXPORT void GOMP_task(void *function, void *data, void *copy, long size, long alignment, long condition,
                      long flags, void **depend, long priority, void *event) {
    FIND_REAL(GOMP_task);
    enum { HAS_DEPENDENCES = 8 };
    if (flags & HAS_DEPENDENCES && !self.launch) wait_for(DEPENDENT_TASKS, SYNCHRONOUS);
    real(function, data, copy, size, alignment, condition, flags, depend, priority, event);
}

/* From its first lock on, a kernel's iterations are not compared. */
#define LOCK(name)                                        \
    EXPORT long name(void *argument) {                    \
        FIND_REAL(name);                                  \
        if (self.launch) self.launch->takes_locks = true; \
        return real(argument);                            \
    }
LOCK(GOMP_atomic_start)
LOCK(GOMP_critical_start)
LOCK(GOMP_critical_name_start)
LOCK(omp_set_lock)
LOCK(omp_set_lock_)
LOCK(omp_test_lock)
LOCK(omp_test_lock_)
LOCK(omp_set_nest_lock)
LOCK(omp_set_nest_lock_)
