/* The tool side of TaskStubs.
 *
 * A task's node hangs from its thread's root, whatever the thread was waiting in, because the call paths of tasks
 * that run inside each other's waits are countless and mean nothing. Its frame still goes on the thread's stack,
 * so the waiting region's exclusive time leaves it out. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "collector.h"

struct task {
    struct region *region;
    /* The thread whose stack it is on, if any, and its place there. */
    struct thread *thread;
    ptrdiff_t depth;
    struct record *tally;
    /* When it last started or resumed, or 0 while it has yielded. */
    int64_t running_since;
    int64_t time_on_stacks;
};

EXPORT void tasktimer_initialize_impl(void) {}

static struct region *region_named(struct thread *thread, const char *name) {
    struct region **cached = &thread->by_address[((uintptr_t)name * 0x9e3779b97f4a7c15u >> 32) % NAME_CACHE_SIZE];
    if (!*cached || strcmp((*cached)->name, name) != 0) *cached = find_region(name);
    return *cached;
}

EXPORT void *tasktimer_create_impl(void *function, const char *name, uint64_t id, const uint64_t *parents,
                                   uint64_t count) {
    (void)function, (void)id, (void)parents, (void)count;
    struct thread *thread = current_thread ? current_thread : adopt_thread();
    struct region *region = thread ? region_named(thread, name ? name : "unnamed task") : NULL;
    struct edge *edge = region && !region->is_launch ? find_edge(thread, thread->base->node, region) : NULL;
    if (!edge) return NULL;
    edge->tally->tasks_created++;
    int saved_errno = errno;
    struct task *task = malloc(sizeof *task);
    errno = saved_errno;
    if (task) *task = (struct task){.region = region};
    return task;
}

static void run(struct task *task, int calls) {
    struct thread *thread = current_thread ? current_thread : adopt_thread();
    if (!task || !thread) return;
    if (task->thread) {
        task->running_since = ticks();
        return;
    }
    struct edge *edge =
        thread->top != thread->last || grow_stack(thread) ? find_edge(thread, thread->base->node, task->region) : NULL;
    if (!edge) return;
    edge->node->calls += calls;
    task->thread = thread;
    task->tally = edge->tally;
    push(thread, edge, task->running_since = ticks());
    task->depth = thread->top - thread->base;
}

EXPORT void tasktimer_start_impl(void *task, struct execution_space *space) { (void)space, run(task, 1); }
EXPORT void tasktimer_resume_impl(void *task, struct execution_space *space) { (void)space, run(task, 0); }

/* A task that yields with a timer running inside it, as in a taskwait, stays on the stack. */
EXPORT void tasktimer_yield_impl(void *pointer) {
    struct task *task = pointer;
    if (!task || !task->thread || task->thread != current_thread) return;
    int64_t now = ticks();
    if (task->running_since) task->tally->task_work += now - task->running_since;
    task->running_since = 0;
    if (task->thread->top - task->thread->base == task->depth) {
        task->time_on_stacks += pop(task->thread, now);
        task->thread = NULL;
    }
}

EXPORT void tasktimer_stop_impl(void *pointer) {
    struct task *task = pointer;
    if (!task || !task->thread || task->thread != current_thread) return;
    tasktimer_yield_impl(task);
    if (!task->thread) note_duration(task->tally, task->time_on_stacks);
}

EXPORT void tasktimer_destroy_impl(void *task) {
    int saved_errno = errno;
    free(task);
    errno = saved_errno;
}
