/* The tool side of TaskStubs.
 *
 * A task's node hangs from its thread's root, whatever the thread was waiting in, because the call paths of tasks
 * that run inside each other's waits are countless and mean nothing. Its frame still goes on the thread's stack,
 * so the waiting region's exclusive time leaves it out. */
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "teams.h"
#include "trace.h"

struct task {
    struct task_identity identity;
    /* The thread whose stack it is on, if any, and its place there. */
    struct thread *thread;
    ptrdiff_t depth;
    /* The thread that last created or ran it, and where its time goes on that one. */
    const struct thread *last_thread;
    struct edge edge;
    /* When it last started or resumed, or 0 while it has yielded. */
    int64_t running_since;
    int64_t time_on_stacks;
    bool is_counted;
    /* Whether the probes will say when no more tasks can depend on it. */
    bool is_mentioned;
    /* Whether it was running when another task started on its thread, and runs again when that one leaves. */
    bool is_interrupted;
    /* Whether its thread stopped waiting in order to run it, and so waits again when it ends. */
    bool has_ended_wait;
    /* What its thread ran before it, and the creator that cannot go on until it has ended. */
    struct strand *below, *waiter;
    struct join *siblings;
    struct milestone *milestone;
    /* The tasks that it must follow when it next runs. */
    struct milestone **awaited;
    uint32_t awaited_count, awaited_capacity;
    struct strand strand;
};

/* Field by field, because compilers clear a block of this size with an instruction that is slow to start. */
static void init_task(struct task *task, struct task_identity identity) {
    task->identity = identity;
    task->thread = NULL;
    task->running_since = task->time_on_stacks = 0;
    task->is_interrupted = task->has_ended_wait = false;
    task->below = task->waiter = NULL;
    task->milestone = NULL;
    task->awaited = NULL;
    task->awaited_count = task->awaited_capacity = 0;
}

EXPORT void tasktimer_initialize_impl(void) {}

static struct task *task_of(struct strand *strand) {
    return strand && strand->region ? (struct task *)((char *)strand - offsetof(struct task, strand)) : NULL;
}

static void count_edge(struct thread *thread, struct task *task, enum kind kind, const struct region *parent) {
    uint32_t parent_name = GET(parent->record);
    if (!task->is_counted || !parent_name) return;
    struct record *edge = record_for(thread, task->strand.region, kind, parent_name);
    ADD(edge->amount, 1);
}

/* Makes room for one more awaited task. */
static bool reserve_awaited(struct thread *thread, struct task *task) {
    if (task->awaited_count < task->awaited_capacity) return true;
    size_t size = task->awaited_capacity * sizeof *task->awaited, new_size = size ? 2 * size : CACHE_LINE;
    struct milestone **awaited = accinst_enlarge(&thread->pool, task->awaited, size, new_size);
    if (!awaited) return false;
    task->awaited = awaited;
    task->awaited_capacity = (uint32_t)(new_size / sizeof *awaited);
    return true;
}

static void await(struct thread *thread, struct task *task, const uint64_t *ids, uint64_t count) {
    const struct task *creator = task_of(current_strand());
    for (uint64_t at = 0; ids && at < count; at++) {
        if (is_tracing) trace(thread, EVENT_PARENT, NULL, ticks(), (uint64_t[]){ids[at], task->identity.id}, 2);
        /* An untied task that has paused is no longer the one that the probes know as running. */
        if ((creator && ids[at] == creator->identity.id) ||
            (task->strand.region->is_task && ids[at] & INDEPENDENT_TASK))
            continue;
        struct milestone *milestone = reserve_awaited(thread, task) ? find_milestone(ids[at]) : NULL;
        if (milestone) {
            task->awaited[task->awaited_count++] = milestone;
            count_edge(thread, task, KIND_PREDECESSOR, milestone->region);
        } else {
            set_flag(FLAG_SPAN_IS_SHORT);
        }
    }
}

static void follow_awaited(struct task *task) {
    while (task->awaited_count) {
        struct milestone *milestone = task->awaited[--task->awaited_count];
        follow_join(&task->strand.path, &milestone->end);
        release_milestone(milestone);
    }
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

/* `mentions` is 0 unless the probes will say when no more tasks can depend on it. */
static __attribute__((flatten)) void *create(void *name, uint64_t id, const uint64_t *parents, size_t parent_count,
                                             size_t mentions) {
    struct region *region = name;
    struct thread *thread = this_thread();
    if (!thread || !region || region->is_launch || is_paused) return NULL;
    struct edge *edge = find_edge(thread, thread->root, region);
    if (!edge) return NULL;
    bool is_counted = is_measuring();
    ADD(edge->tally->tasks_created, is_counted);
    struct task *task = allocate(&thread->pool, sizeof *task);
    context.new_task = region->is_task ? task : NULL;
    if (!task) return report_loss(ENOMEM), NULL;
    init_task(task, (struct task_identity){id, region});
    task->last_thread = thread;
    task->edge = *edge;
    task->is_counted = is_counted;
    task->is_mentioned = mentions > 0;
    descend(thread, task, region);
    await(thread, task, parents, parent_count);
    if (!region->is_task || !(id & INDEPENDENT_TASK)) task->milestone = add_milestone(id, region, mentions);
    return task;
}

EXPORT void *tasktimer_create_impl(void *function, const char *name, uint64_t id, const uint64_t *parents,
                                   uint64_t count) {
    struct thread *thread = this_thread();
    if (!thread) return NULL;
    return create(name ? region_named(thread, name) : region_of_function(thread, function), id, parents, count, 0);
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
    if (task && this_thread()) await(current_thread, task, ids, count);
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
        ADD(task->edge.tally->task_work, now - task->running_since);
        advance_strand(&task->strand, now);
    }
    task->strand.counted_until = task->running_since = 0;
}

static void start_clock(struct task *task, int64_t now) {
    task->strand.counted_until = task->running_since = now;
    task->is_interrupted = false;
}

/* Does all that can be done before the clock is read. Returns whether the task can go on the thread's stack. */
static inline bool make_ready(struct thread *thread, struct task *task) {
    if (task->awaited_count) follow_awaited(task);
    if (thread->top == thread->last && !grow_stack(thread)) return false;
    if (!thread->top->started && thread->top != thread->base) time_top_frame(thread);
    if (task->last_thread == thread || task->thread) return true;
    const struct edge *edge = find_edge(thread, thread->root, task->strand.region);
    if (edge) task->edge = *edge, task->last_thread = thread;
    return edge != NULL;
}

static inline void run(struct thread *thread, struct task *task, bool is_first, int64_t now) {
    const struct edge *edge = &task->edge;
    /* A runtime that does not tell of its tasks does not tell of its waits either. */
    if (is_first && task->strand.region->is_task && context.strand != &unseen_task) set_flag(FLAG_SPAN_IS_UNKNOWN);
    if (context.strand != &task->strand) task->below = context.strand;
    context.strand = &task->strand;
    context.new_task = NULL;
    task->thread = thread;
    struct task *below = task_of(task->below);
    if (below && below->running_since) stop_clock(below, now), below->is_interrupted = true;
    start_clock(task, now);
    if (is_first && is_in_window(now)) ADD(edge->node->calls, 1);
    charge_events(thread);
    push(thread, edge, now);
    task->depth = thread->top - thread->base;
    if (is_tracing) trace(thread, EVENT_RUN_TASK, edge->region, now, &task->identity.id, 1);
}

/* A task that yields with a timer running inside it, as in a taskwait, stays on the stack. */
static inline void yield(struct task *task, int64_t now) {
    if (!task || !task->thread) return;
    if (task->thread != current_thread) {
        set_flag(FLAG_FOREIGN_STOP);
        return;
    }
    stop_clock(task, now);
    task->is_interrupted = false;
    if (task->milestone && !task->strand.region->is_task) offer_path(&task->milestone->end, &task->strand.path);
    if (task->thread->top - task->thread->base != task->depth) return;
    trace_top(task->thread, EVENT_LEAVE, now);
    charge_events(task->thread);
    task->time_on_stacks += pop(task->thread, now);
    task->thread = NULL;
    /* Where the runtime tells which task a thread runs, that goes on even while the timer has paused. */
    if (context.strand == &task->strand && task->below != &unseen_task) context.strand = task->below;
    struct task *below = task_of(task->below);
    if (below && below->is_interrupted) start_clock(below, now);
}

static void start_or_resume(struct task *task, bool is_first, int64_t now) {
    struct thread *thread = this_thread();
    if (!task || !thread || !make_ready(thread, task) || task->running_since) return;
    if (now == PRESENT) now = ticks();
    if (task->thread) start_clock(task, now);
    else run(thread, task, is_first, now);
}

EXPORT void tasktimer_start_impl(void *task, struct execution_space *space) {
    (void)space, start_or_resume(task, true, PRESENT);
}

EXPORT void tasktimer_resume_impl(void *task, struct execution_space *space) {
    (void)space, start_or_resume(task, false, PRESENT);
}

EXPORT void tasktimer_yield_impl(void *task) {
    if (task) yield(task, ticks());
}

/* Takes a task from under the tasks and timers that overlap it. Only the top frame has exclusive time running. */
static void pull_out(struct task *task, int64_t now) {
    struct thread *thread = task->thread;
    struct frame *frame = thread->base + task->depth;
    task->thread = NULL;
    if (frame > thread->top || frame->tally != task->edge.tally) return;
    if (is_tracing) trace(thread, EVENT_LEAVE, frame->region, now, &task->identity.id, 1);
    task->time_on_stacks += now - llabs(frame->started);
    struct frame *heir = frame + 1;
    while (heir <= thread->top && heir->tally != frame->tally) heir++;
    /* Another task of its kind keeps their inclusive time running, and adds it up when it leaves. */
    if (frame->started > 0 && heir <= thread->top) heir->started = -heir->started;
    else if (frame->started > 0) ADD(frame->tally->inclusive, now);
    memmove(frame, frame + 1, (size_t)(thread->top-- - frame) * sizeof *frame);
    for (struct task *above = task_of(context.strand); above && above != task; above = task_of(above->below)) {
        above->depth--;
        if (above->below != &task->strand) continue;
        above->below = task->below;
        break;
    }
}

static inline void stop(struct task *task, int64_t now) {
    yield(task, now);
    if (task->thread && task->thread != current_thread) return;
    if (task->thread) pull_out(task, now);
    if (task->is_counted && is_measuring()) note_duration(task->edge.tally, task->time_on_stacks);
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

static inline void destroy(struct task *task) {
    /* Another thread's stack still points to it. */
    if (task->thread) return;
    if (context.new_task == task) context.new_task = NULL;
    if (context.strand == &task->strand) context.strand = task->below;
    if (task->awaited) {
        follow_awaited(task);
        release(own_pool(), task->awaited, task->awaited_capacity * sizeof *task->awaited);
    }
    if (task->milestone) (task->is_mentioned ? release_milestone : retire_milestone)(task->milestone);
    release_join(task->siblings);
    release_children(&task->strand);
    release(own_pool(), task, sizeof *task);
}

EXPORT void tasktimer_stop_impl(void *pointer) {
    struct task *task = pointer;
    if (task && task->thread) stop(task, ticks());
}

EXPORT void tasktimer_destroy_impl(void *task) {
    tasktimer_stop_impl(task);
    if (task) destroy(task);
}

static void *look_up(const char *name) { return find_region(name); }

static __attribute__((flatten)) void start_quickly(void *pointer, void *yielding) {
    struct task *task = pointer;
    struct thread *thread = this_thread();
    bool is_ready = thread && make_ready(thread, task);
    task->has_ended_wait = context.wait_ended != 0;
    int64_t now = task->has_ended_wait ? context.wait_ended : ticks();
    context.wait_ended = 0;
    yield(yielding, now);
    if (is_ready) run(thread, task, true, now);
}

static __attribute__((flatten)) void finish_quickly(void *pointer, void *resuming) {
    struct task *task = pointer;
    int64_t now = ticks();
    if (task->has_ended_wait) context.task_ended = now;
    if (task->thread) stop(task, now);
    destroy(task);
    if (resuming) start_or_resume(resuming, false, now);
}

EXPORT const struct collector_calls accinst_collector_calls_1 = {
    note_text, look_up, create, forget_mentions, start_quickly, finish_quickly,
};
