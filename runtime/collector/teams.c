/* Each thread's busy and waiting time in a team. */
#include "teams.h"

#include "events.h"
#include "trace.h"

THREAD_LOCAL struct context context;
struct strand unseen_task;
THREAD_LOCAL struct strand initial_task;

static ptrdiff_t depth_of(const struct thread *thread) { return thread ? thread->top - thread->base : 0; }

static figure *slowest_in(unsigned phase) { return &context.phases->phases.slowest[phase % 3]; }

/* The member's clock must be stopped. */
static int64_t busy_in_phase(void) { return GET(context.member->member.busy) - context.busy_before; }

/* A thread comes here after each task that it runs at a barrier, so a gain of under a thousandth is left out. */
static inline void offer_busy_time(void) {
    figure *slowest = slowest_in(context.phase);
    int64_t own = busy_in_phase(), known = GET(*slowest);
    while (known + known / 1024 < own && !atomic_compare_exchange_weak(slowest, &known, own)) {}
}

/* Every thread has offered its time by now, and has read the time of the phase before. */
static void end_phase(void) {
    int64_t slowest = GET(*slowest_in(context.phase)), own = busy_in_phase();
    if (context.is_leader) {
        ADD(context.member->member.slowest, slowest);
        PUT(*slowest_in(context.phase + 2), 0);
    }
    context.phase = (context.phase + 1) % 3;
    context.busy_before += own;
    if (depth_of(current_thread) <= context.depth) return;
    struct record *record = record_for(current_thread, current_thread->top->region, KIND_ARRIVALS, 0);
    int64_t idle = own < slowest ? (slowest - own) / context.team_size : 0;
    ADD(record->arrivals.slowest, slowest / context.team_size);
    ADD(record->arrivals.idle, idle);
    ADD(context.member->member.idle_inside, idle);
}

/* Returns the tick of the change, or 0 if none was needed. */
static int64_t change_wait(enum wait wait, int64_t now) {
    struct thread *thread = current_thread;
    bool is_in_region = wait != WORKING && depth_of(thread) > context.depth;
    if (now == PRESENT && (context.teamwork || context.member || context.waiting || is_in_region)) now = ticks();
    add_to_clocks(now);
    context.wait = wait;
    context.waiting = is_in_region ? thread->top->node : NULL;
    add_to_clocks(-now);
    if (wait != AT_BARRIER || !context.member || !thread) return now;
    if (context.phases) offer_busy_time();
    if (now >= thread->scheduling.due) look_at_scheduling(thread, now);
    return now;
}

void set_wait(enum wait wait) {
    if (wait != context.wait) change_wait(wait, PRESENT);
}

void switch_task(enum wait wait) {
    int64_t now = wait != context.wait ? change_wait(wait, context.task_ended) : 0;
    context.wait_ended = wait == WORKING ? now : 0;
    context.task_ended = 0;
}

/* Gives a team the region that its thread has just entered, if that is a parallel one. */
static void find_timer(struct team *team, struct thread *thread) {
    time_top_frame(thread);
    const struct frame *top = thread->top;
    /* In recursion the outermost team holds the time. */
    if (top->region->is_parallel && top->started > 0 && top->region != context.region &&
        top->tally != &thread->overflow) {
        team->region = top->region;
        team->started = top->started;
        team->phases = record_for(thread, top->region, KIND_PHASES, 0);
        for (int phase = 0; phase < 3; phase++) PUT(team->phases->phases.slowest[phase], 0);
    }
    /* Links from one worker's tree to another's could multiply without end. */
    if (thread->base->node == thread->root && top->node != &thread->overflow) team->node = record_index(top->node);
}

void open_team(struct team *team) {
    struct thread *thread = this_thread();
    const struct strand *strand = current_strand();
    team->region = NULL;
    team->node = 0;
    team->leader = team->phases = team->outermost = NULL;
    team->outer = context;
    team->before = strand ? &strand->path : NULL;
    init_join(&team->barriers[0]);
    init_join(&team->barriers[1]);
    if (depth_of(thread) > context.depth) find_timer(team, thread);
    if (!team->region) team->started = ticks();
    add_to_teamwork(team->started);
    context.teamwork = NULL;
}

static struct record *teamwork_of(struct thread *thread, unsigned width) {
    static struct region *_Atomic name;
    if (!LIKELY(name)) name = find_region("teams");
    return thread && name ? record_for(thread, name, KIND_TEAMWORK, width) : NULL;
}

static void start_teamwork(struct team *team, struct record *teamwork, unsigned number, int64_t now) {
    context.teamwork = teamwork;
    add_to_teamwork(-now);
    if (!teamwork || number > 0 || team->outer.teamwork) return;
    team->outermost = teamwork;
    ADD(teamwork->teamwork.elapsed, -team->started);
}

void join_team(struct team *team, struct strand *strand, unsigned number, unsigned size) {
    struct thread *thread = this_thread();
    /* Between teams a worker only waits. */
    if (number > 0) skip_events(thread);
    else charge_events(thread);
    init_strand(strand, NULL, team->before);
    strand->barrier = &team->barriers[0];
    strand->other_barrier = &team->barriers[1];
    if (number > 0) context = (struct context){0};
    context.strand = strand;
    context.is_traced_share = false;
    context.phases = NULL;
    context.depth = depth_of(thread);
    if (number > 0 && thread && !context.depth)
        thread->base->node =
            team->region && team->node ? record_for(thread, team->region, KIND_NODE, team->node) : thread->root;
    context.width = (team->outer.width ? team->outer.width : 1) * size;
    struct record *teamwork = teamwork_of(thread, context.width);
    if (!team->region || !thread || size > UINT16_MAX) {
        start_teamwork(team, teamwork, number, ticks());
        return;
    }
    context.region = team->region;
    context.member = record_for(thread, team->region, KIND_MEMBER, size << 16 | number);
    context.is_leader = number == 0;
    context.phases = size > 1 && context.member != &thread->overflow ? team->phases : NULL;
    context.team_size = size;
    context.phase = 0;
    context.busy_before = GET(context.member->member.busy);
    if (context.is_leader) {
        team->leader = context.member;
        ADD(team->leader->member.elapsed, -team->started);
    }
    int64_t now = ticks();
    if (!thread->scheduling.has_looked && now >= thread->scheduling.due) look_at_scheduling(thread, now), now = ticks();
    add_to_clocks(-now);
    start_teamwork(team, teamwork, number, now);
    context.is_traced_share = is_tracing && number > 0;
    if (context.is_traced_share) trace(thread, EVENT_SHARE, team->region, now, NULL, 0);
}

void leave_team(struct strand *strand) {
    charge_events(current_thread);
    offer_path(strand->barrier, &strand->path);
    release_children(strand);
    context.strand = &unseen_task;
    if (context.is_traced_share) trace(current_thread, EVENT_LEAVE, context.region, ticks(), NULL, 0);
    set_wait(AT_BARRIER);
}

void close_team(struct team *team) {
    if (team->leader && context.phases) ADD(team->leader->member.slowest, GET(*slowest_in(context.phase)));
    int64_t now = ticks();
    add_to_teamwork(now);
    context.teamwork = NULL;
    if (team->outermost) ADD(team->outermost->teamwork.elapsed, now);
    if (team->leader) ADD(team->leader->member.elapsed, now);
    else if (team->outer.wait != context.wait) change_wait(team->outer.wait, now);
    context = team->outer;
    add_to_teamwork(-now);
    struct strand *strand = current_strand();
    for (int at = 0; strand && at < 2; at++) follow_join(&strand->path, &team->barriers[at]);
}

void enter_barrier(void) {
    struct strand *strand = current_strand();
    if (strand) offer_path(strand->barrier, &strand->path);
    set_wait(AT_BARRIER);
}

void leave_barrier(void) {
    if (context.phases && context.wait == AT_BARRIER) end_phase();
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
