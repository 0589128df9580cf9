/* Each thread's busy and waiting time in a team. */
#include "teams.h"

#include "trace.h"

THREAD_LOCAL struct context context;
struct strand unseen_task;
static THREAD_LOCAL struct strand initial_task;

struct strand *current_strand(void) {
    return context.strand == &unseen_task ? NULL : context.strand ? context.strand : &initial_task;
}

static ptrdiff_t depth_of(const struct thread *thread) { return thread ? thread->top - thread->base : 0; }

/* Adding a tick stops the clocks of what the thread is doing, and taking one away starts them. A member has no clock
 * for barriers, since libomp tells of the last one's end late. That time is what is left of the team's. */
static void add_to_clocks(int64_t tick) {
    if (context.member && context.wait == WORKING) context.member->member.busy += tick;
    if (context.member && context.wait == AT_LOCK) context.member->member.lock_wait += tick;
    if (context.waiting && context.wait == AT_BARRIER) context.waiting->barrier_wait += tick;
    if (context.waiting && context.wait == AT_LOCK) context.waiting->lock_wait += tick;
}

void set_wait(enum wait wait) {
    if (wait == context.wait) return;
    bool is_in_region = wait != WORKING && depth_of(current_thread) > context.depth;
    int64_t now = context.member || context.waiting || is_in_region ? ticks() : 0;
    add_to_clocks(now);
    context.wait = wait;
    context.waiting = is_in_region ? current_thread->top->node : NULL;
    add_to_clocks(-now);
}

void open_team(struct team *team) {
    struct thread *thread = current_thread;
    const struct strand *strand = current_strand();
    team->region = NULL;
    team->node = 0;
    team->leader = NULL;
    team->outer = context;
    team->before = strand ? &strand->path : NULL;
    init_join(&team->barriers[0]);
    init_join(&team->barriers[1]);
    if (depth_of(thread) <= context.depth) return;
    time_top_frame(thread);
    const struct frame *top = thread->top;
    /* In recursion the outermost team holds the time. */
    if (top->region->is_parallel && top->started > 0 && top->region != context.region &&
        top->tally != &thread->overflow) {
        team->region = top->region;
        team->started = top->started;
    }
    /* Links from one worker's tree to another's could multiply without end. */
    if (thread->base->node == thread->root && top->node != &thread->overflow) team->node = record_index(top->node);
}

void join_team(struct team *team, struct strand *strand, unsigned number, unsigned size) {
    struct thread *thread = team->region ? this_thread() : current_thread;
    init_strand(strand, NULL, team->before);
    strand->barrier = &team->barriers[0];
    strand->other_barrier = &team->barriers[1];
    if (number > 0) context = (struct context){0};
    context.strand = strand;
    context.is_traced_share = false;
    context.depth = depth_of(thread);
    if (number > 0 && thread && !context.depth)
        thread->base->node =
            team->region && team->node ? record_for(thread, team->region, KIND_NODE, team->node) : thread->root;
    if (!team->region || !thread || size > UINT16_MAX) return;
    context.region = team->region;
    context.member = record_for(thread, team->region, KIND_MEMBER, size << 16 | number);
    if (number == 0) (team->leader = context.member)->member.elapsed -= team->started;
    int64_t now = ticks();
    add_to_clocks(-now);
    context.is_traced_share = is_tracing && number > 0;
    if (context.is_traced_share) trace(thread, EVENT_SHARE, team->region, now, NULL, 0);
}

void leave_team(struct strand *strand) {
    offer_path(strand->barrier, &strand->path);
    release_join(strand->children);
    context.strand = &unseen_task;
    if (context.is_traced_share) trace(current_thread, EVENT_LEAVE, context.region, ticks(), NULL, 0);
    set_wait(AT_BARRIER);
}

void close_team(struct team *team) {
    if (team->leader) team->leader->member.elapsed += ticks();
    else set_wait(team->outer.wait);
    context = team->outer;
    struct strand *strand = current_strand();
    for (int at = 0; strand && at < 2; at++) follow_join(&strand->path, &team->barriers[at]);
}

void enter_barrier(void) {
    struct strand *strand = current_strand();
    if (strand) offer_path(strand->barrier, &strand->path);
    set_wait(AT_BARRIER);
}

void leave_barrier(void) {
    leave_taskwait();
    struct strand *strand = current_strand();
    if (!strand) return;
    struct join *passed = strand->barrier;
    follow_join(&strand->path, passed);
    strand->barrier = strand->other_barrier;
    strand->other_barrier = passed;
}

void leave_taskwait(void) {
    struct strand *strand = current_strand();
    if (strand) follow_join(&strand->path, strand->children);
    set_wait(WORKING);
}
