/* The tool side of TaskStubs.
 *
 * A task's node hangs from its thread's root, whatever the thread was waiting in, because the call paths of tasks
 * that run inside each other's waits are countless and mean nothing. Its frame still goes on the thread's stack,
 * so the waiting region's exclusive time leaves it out. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "teams.h"

struct task {
    uint64_t id;
    /* The thread whose stack it is on, if any, and its place there. */
    struct thread *thread;
    ptrdiff_t depth;
    struct record *tally;
    /* When it last started or resumed, or 0 while it has yielded. */
    int64_t running_since;
    int64_t time_on_stacks;
    bool is_counted;
    /* What its thread ran before it, and the creator that cannot go on until it has ended. */
    struct strand *below, *waiter;
    struct join *siblings;
    struct milestone *milestone;
    /* The tasks that it must follow when it next runs. */
    struct milestone **awaited;
    size_t awaited_count;
    struct strand strand;
};

EXPORT void tasktimer_initialize_impl(void) {}

static struct region *region_named(struct thread *thread, const char *name) {
    struct region **cached = &thread->by_address[((uintptr_t)name * 0x9e3779b97f4a7c15u >> 32) % NAME_CACHE_SIZE];
    if (!*cached || strcmp((*cached)->name, name) != 0) *cached = find_region(name);
    return *cached;
}

static struct task *task_of(struct strand *strand) {
    return strand && strand->region ? (struct task *)((char *)strand - offsetof(struct task, strand)) : NULL;
}

static void count_edge(struct thread *thread, struct task *task, enum kind kind, const struct region *parent) {
    if (task->is_counted && parent->record) record_for(thread, task->strand.region, kind, parent->record)->amount++;
}

static void await(struct thread *thread, struct task *task, const uint64_t *ids, uint64_t count) {
    const struct task *creator = task_of(current_strand());
    for (uint64_t at = 0; at < count; at++) {
        /* An untied task that has paused is no longer the one that the probes know as running. */
        if ((creator && ids[at] == creator->id) || (task->strand.region->is_task && ids[at] & INDEPENDENT_TASK)) continue;
        struct milestone **awaited = realloc(task->awaited, (task->awaited_count + 1) * sizeof *awaited);
        struct milestone *milestone = awaited ? find_milestone(ids[at]) : NULL;
        if (awaited) task->awaited = awaited;
        if (milestone) {
            awaited[task->awaited_count++] = milestone;
            count_edge(thread, task, KIND_PREDECESSOR, milestone->region);
        } else {
            set_flag(FLAG_SPAN_IS_SHORT);
        }
    }
}

static void follow_awaited(struct task *task) {
    int saved_errno = errno;
    while (task->awaited_count) {
        struct milestone *milestone = task->awaited[--task->awaited_count];
        follow_join(&task->strand.path, &milestone->end);
        release_milestone(milestone);
    }
    errno = saved_errno;
}

static void descend(struct thread *thread, struct task *task, struct region *region) {
    struct strand *creator = current_strand();
    if (creator && creator->counted_until) advance_strand(creator, ticks());
    init_strand(&task->strand, region, creator ? &creator->path : NULL);
    task->siblings = creator ? hold_children(creator) : NULL;
    if (!creator) {
        set_flag(FLAG_SPAN_IS_UNKNOWN);
        return;
    }
    task->strand.group = creator->group;
    task->strand.barrier = creator->barrier;
    if (creator->region) count_edge(thread, task, KIND_CREATOR, creator->region);
}

EXPORT void *tasktimer_create_impl(void *function, const char *name, uint64_t id, const uint64_t *parents,
                                   uint64_t count) {
    (void)function;
    struct thread *thread = this_thread();
    struct region *region = thread ? region_named(thread, name ? name : "unnamed task") : NULL;
    struct edge *edge = region && !region->is_launch ? find_edge(thread, thread->root, region) : NULL;
    if (!edge) return NULL;
    bool is_counted = is_measuring();
    edge->tally->tasks_created += is_counted;
    int saved_errno = errno;
    struct task *task = thread->spare_task ? thread->spare_task : malloc(sizeof *task);
    thread->spare_task = NULL;
    if (task) {
        memset(task, 0, offsetof(struct task, strand));
        task->id = id;
        task->is_counted = is_counted;
        descend(thread, task, region);
        await(thread, task, parents, count);
        if (!region->is_task || !(id & INDEPENDENT_TASK)) task->milestone = add_milestone(id, region);
    }
    errno = saved_errno;
    context.new_task = region->is_task ? task : NULL;
    return task;
}

void note_task_kind(bool is_undeferred, bool is_final) {
    struct task *task = context.new_task;
    struct strand *creator = current_strand();
    context.new_task = NULL;
    if (!task || !creator) return;
    task->strand.is_final = is_final || creator->is_final;
    if (is_undeferred || creator->is_final) task->waiter = creator;
}

EXPORT void tasktimer_add_parents_impl(void *task, const uint64_t *ids, uint64_t count) {
    int saved_errno = errno;
    if (task && this_thread()) await(current_thread, task, ids, count);
    errno = saved_errno;
}

EXPORT void tasktimer_add_children_impl(void *task, const uint64_t *ids, uint64_t count) {
    (void)ids;
    if (task && count) set_flag(FLAG_SPAN_IS_SHORT);
}

EXPORT void tasktimer_mark_impl(const char *label) {
    if (label && strcmp(label, LOST_EDGES_MARK) == 0) set_flag(FLAG_SPAN_IS_SHORT);
}

static void run(struct task *task, bool is_first) {
    struct thread *thread = this_thread();
    if (!task || !thread) return;
    if (task->awaited_count) follow_awaited(task);
    if (task->thread) {
        task->strand.counted_until = task->running_since = ticks();
        return;
    }
    struct edge *edge = thread->top != thread->last || grow_stack(thread)
                            ? find_edge(thread, thread->root, task->strand.region)
                            : NULL;
    if (!edge) return;
    /* A runtime that does not tell of its tasks does not tell of its waits either. */
    if (is_first && task->strand.region->is_task && context.strand != &unseen_task) set_flag(FLAG_SPAN_IS_UNKNOWN);
    if (context.strand != &task->strand) task->below = context.strand;
    context.strand = &task->strand;
    context.new_task = NULL;
    task->thread = thread;
    task->tally = edge->tally;
    time_top_frame(thread);
    int64_t now = task->strand.counted_until = task->running_since = ticks();
    edge->node->calls += is_first && is_in_window(now);
    push(thread, edge, now);
    task->depth = thread->top - thread->base;
}

EXPORT void tasktimer_start_impl(void *task, struct execution_space *space) { (void)space, run(task, true); }
EXPORT void tasktimer_resume_impl(void *task, struct execution_space *space) { (void)space, run(task, false); }

/* A task that yields with a timer running inside it, as in a taskwait, stays on the stack. */
EXPORT void tasktimer_yield_impl(void *pointer) {
    struct task *task = pointer;
    if (!task || !task->thread || task->thread != current_thread) return;
    int64_t now = ticks();
    if (task->running_since) {
        task->tally->task_work += now - task->running_since;
        advance_strand(&task->strand, now);
    }
    task->strand.counted_until = task->running_since = 0;
    if (task->thread->top - task->thread->base == task->depth) {
        task->time_on_stacks += pop(task->thread, now);
        task->thread = NULL;
        /* Where the runtime tells which task a thread runs, that goes on even while the timer has paused. */
        if (context.strand == &task->strand && task->below != &unseen_task) context.strand = task->below;
    }
}

EXPORT void tasktimer_stop_impl(void *pointer) {
    struct task *task = pointer;
    if (!task || !task->thread || task->thread != current_thread) return;
    tasktimer_yield_impl(task);
    if (!task->thread && task->is_counted && is_measuring()) note_duration(task->tally, task->time_on_stacks);
    if (context.strand == &task->strand) context.strand = task->below;
    const struct path *path = &task->strand.path;
    offer_path(task->siblings, path);
    /* Only OpenMP promises that a task ends before the constructs around it. */
    if (task->strand.region->is_task) {
        offer_path(task->strand.group, path);
        if (!task->siblings || !task->siblings->outer) offer_path(task->strand.barrier, path);
    }
    if (task->milestone) offer_path(&task->milestone->end, path);
    if (task->waiter && task->waiter->path.length < path->length) copy_path(&task->waiter->path, path);
    offer_span(path);
}

EXPORT void tasktimer_destroy_impl(void *pointer) {
    struct task *task = pointer;
    if (!task) return;
    int saved_errno = errno;
    if (context.new_task == task) context.new_task = NULL;
    if (context.strand == &task->strand) context.strand = task->below;
    if (task->awaited) follow_awaited(task), free(task->awaited);
    if (task->milestone) retire_milestone(task->milestone);
    release_join(task->siblings);
    release_join(task->strand.children);
    if (current_thread && !current_thread->spare_task) current_thread->spare_task = task;
    else free(task);
    errno = saved_errno;
}
