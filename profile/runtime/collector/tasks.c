/* The tool side of TaskStubs.
 *
 * A task's node hangs from its thread's root, whatever the thread was waiting in, because the call paths of tasks
 * that run inside each other's waits are countless and mean nothing. Its frame still goes on the thread's stack,
 * so the waiting region's exclusive time leaves it out. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "teams.h"
#include "trace.h"

struct task {
    struct task_identity identity;
    /* The thread whose stack it is on, if any, and its place there. */
    struct thread *thread;
    ptrdiff_t depth;
    struct record *tally;
    /* When it last started or resumed, or 0 while it has yielded. */
    int64_t running_since;
    int64_t time_on_stacks;
    bool is_counted;
    /* Whether it was running when another task started on its thread, and runs again when that one leaves. */
    bool is_interrupted;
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

static struct task *task_of(struct strand *strand) {
    return strand && strand->region ? (struct task *)((char *)strand - offsetof(struct task, strand)) : NULL;
}

static void count_edge(struct thread *thread, struct task *task, enum kind kind, const struct region *parent) {
    if (task->is_counted && parent->record) record_for(thread, task->strand.region, kind, parent->record)->amount++;
}

static void await(struct thread *thread, struct task *task, const uint64_t *ids, uint64_t count) {
    const struct task *creator = task_of(current_strand());
    for (uint64_t at = 0; ids && at < count; at++) {
        if (is_tracing) trace(thread, EVENT_PARENT, NULL, ticks(), (uint64_t[]){ids[at], task->identity.id}, 2);
        /* An untied task that has paused is no longer the one that the probes know as running. */
        if ((creator && ids[at] == creator->identity.id) ||
            (task->strand.region->is_task && ids[at] & INDEPENDENT_TASK))
            continue;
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
    struct thread *thread = this_thread();
    if (!thread || is_paused) return NULL;
    struct region *region = name ? region_named(thread, name) : region_of_function(thread, function);
    struct edge *edge = region && !region->is_launch ? find_edge(thread, thread->root, region) : NULL;
    if (!edge) return NULL;
    bool is_counted = is_measuring();
    edge->tally->tasks_created += is_counted;
    int saved_errno = errno;
    struct task *task = thread->spare_task ? thread->spare_task : malloc(sizeof *task);
    thread->spare_task = NULL;
    if (task) {
        memset(task, 0, offsetof(struct task, strand));
        task->identity = (struct task_identity){id, region};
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

/* The children have their paths already, so the edges only show. */
EXPORT void tasktimer_add_children_impl(void *pointer, const uint64_t *ids, uint64_t count) {
    struct task *task = pointer;
    for (uint64_t at = 0; task && ids && at < count && this_thread(); at++) {
        set_flag(FLAG_SPAN_IS_SHORT);
        if (is_tracing) trace(current_thread, EVENT_PARENT, NULL, ticks(), (uint64_t[]){task->identity.id, ids[at]}, 2);
        struct milestone *child = find_milestone(ids[at]);
        if (!child) continue;
        record_for(current_thread, child->region, KIND_PREDECESSOR, task->strand.region->record)->amount++;
        release_milestone(child);
    }
}

static void stop_clock(struct task *task, int64_t now) {
    if (task->running_since) {
        task->tally->task_work += now - task->running_since;
        advance_strand(&task->strand, now);
    }
    task->strand.counted_until = task->running_since = 0;
}

static void start_clock(struct task *task, int64_t now) {
    task->strand.counted_until = task->running_since = now;
    task->is_interrupted = false;
}

static void run(struct task *task, bool is_first) {
    struct thread *thread = this_thread();
    if (!task || !thread) return;
    if (task->awaited_count) follow_awaited(task);
    if (task->thread) {
        if (!task->running_since) start_clock(task, ticks());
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
    int64_t now = ticks();
    struct task *below = task_of(task->below);
    if (below && below->running_since) stop_clock(below, now), below->is_interrupted = true;
    start_clock(task, now);
    edge->node->calls += is_first && is_in_window(now);
    push(thread, edge, now);
    task->depth = thread->top - thread->base;
    if (is_tracing) trace(thread, EVENT_RUN_TASK, edge->region, now, &task->identity.id, 1);
}

EXPORT void tasktimer_start_impl(void *task, struct execution_space *space) { (void)space, run(task, true); }
EXPORT void tasktimer_resume_impl(void *task, struct execution_space *space) { (void)space, run(task, false); }

/* A task that yields with a timer running inside it, as in a taskwait, stays on the stack. */
EXPORT void tasktimer_yield_impl(void *pointer) {
    struct task *task = pointer;
    if (!task || !task->thread) return;
    if (task->thread != current_thread) {
        set_flag(FLAG_FOREIGN_STOP);
        return;
    }
    int64_t now = ticks();
    stop_clock(task, now);
    task->is_interrupted = false;
    if (task->milestone && !task->strand.region->is_task) offer_path(&task->milestone->end, &task->strand.path);
    if (task->thread->top - task->thread->base != task->depth) return;
    trace_top(task->thread, EVENT_LEAVE, now);
    task->time_on_stacks += pop(task->thread, now);
    task->thread = NULL;
    /* Where the runtime tells which task a thread runs, that goes on even while the timer has paused. */
    if (context.strand == &task->strand && task->below != &unseen_task) context.strand = task->below;
    struct task *below = task_of(task->below);
    if (below && below->is_interrupted) start_clock(below, now);
}

/* Takes a task from under the tasks and timers that overlap it. Only the top frame has exclusive time running. */
static void pull_out(struct task *task) {
    struct thread *thread = task->thread;
    struct frame *frame = thread->base + task->depth;
    int64_t now = ticks();
    task->thread = NULL;
    if (frame > thread->top || frame->tally != task->tally) return;
    if (is_tracing) trace(thread, EVENT_LEAVE, frame->region, now, &task->identity.id, 1);
    task->time_on_stacks += now - llabs(frame->started);
    struct frame *heir = frame + 1;
    while (heir <= thread->top && heir->tally != frame->tally) heir++;
    /* Another task of its kind keeps their inclusive time running, and adds it up when it leaves. */
    if (frame->started > 0 && heir <= thread->top) heir->started = -heir->started;
    else if (frame->started > 0) frame->tally->inclusive += now;
    memmove(frame, frame + 1, (size_t)(thread->top-- - frame) * sizeof *frame);
    for (struct task *above = task_of(context.strand); above && above != task; above = task_of(above->below)) {
        above->depth--;
        if (above->below != &task->strand) continue;
        above->below = task->below;
        break;
    }
}

EXPORT void tasktimer_stop_impl(void *pointer) {
    struct task *task = pointer;
    if (!task || !task->thread) return;
    tasktimer_yield_impl(task);
    if (task->thread && task->thread != current_thread) return;
    if (task->thread) pull_out(task);
    if (task->is_counted && is_measuring()) note_duration(task->tally, task->time_on_stacks);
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
    if (task && task->thread) tasktimer_stop_impl(task);
    /* Another thread's stack still points to it. */
    if (!task || task->thread) return;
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
