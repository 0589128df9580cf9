/* What the OpenMP runtime is doing with each thread. gomp.c and ompt.c tell it, and source code could not. */
#ifndef ACCINST_TEAMS_H
#define ACCINST_TEAMS_H

#include "span.h"

#pragma GCC visibility push(hidden)

/* A taskwait, and the end of a taskgroup, count as barriers. */
enum wait { WORKING, AT_BARRIER, AT_LOCK, IN_MPI };

struct context {
    /* The innermost timed parallel region that the thread works for, and its record there. */
    struct region *region;
    struct record *member;
    bool is_leader;
    /* Its record for its innermost team, timed or not, and the product of the sizes of all its teams. */
    struct record *teamwork;
    unsigned width;
    /* The phases of its team, which are null unless that is timed and has several threads. */
    struct record *phases;
    unsigned team_size, phase;
    /* The member's busy time when this phase began. */
    int64_t busy_before;
    /* How deep its stack was when it joined its team. */
    ptrdiff_t depth;
    enum wait wait;
    /* Whether the trace shows its part of that region, which only the first thread has a timer around. */
    bool is_traced_share;
    /* The node that is charged with the wait. */
    struct record *waiting;
    /* Null outside all teams, and `&unseen_task` in a task that has no timer, or before that starts. */
    struct strand *strand;
    /* The task that was created last, until the runtime is asked for it. */
    struct task *new_task;
    /* A task that is run during a wait shares two clock reads with it. These hand them over, and are otherwise 0. */
    int64_t wait_ended, task_ended;
    /* The `target` directive whose deferred work the thread is doing. */
    struct region *deferred_target;
};

extern THREAD_LOCAL struct context context;
extern struct strand unseen_task;
extern THREAD_LOCAL struct strand initial_task;

/* Adding a tick stops the clocks of what the thread is doing, and taking one away starts them. */
static inline void add_to_teamwork(int64_t tick) {
    struct record *teamwork = context.teamwork;
    if (teamwork && context.wait == WORKING) ADD(teamwork->teamwork.busy, tick);
    if (teamwork && context.wait == IN_MPI) ADD(teamwork->teamwork.in_mpi, tick);
}

/* A member has no clock for barriers, since libomp tells of the last one's end late. That time is what is left of the
 * team's. */
static inline void add_to_clocks(int64_t tick) {
    struct record *member = context.member, *waiting = context.waiting;
    if (member && context.wait == WORKING) ADD(member->member.busy, tick);
    if (member && context.wait == AT_LOCK) ADD(member->member.lock_wait, tick);
    if (member && context.wait == IN_MPI) ADD(member->member.in_mpi, tick);
    if (waiting && context.wait == AT_BARRIER) ADD(waiting->barrier_wait, tick);
    if (waiting && context.wait == AT_LOCK) ADD(waiting->lock_wait, tick);
    add_to_teamwork(tick);
}

/* Stands for a tick that has not been read yet. */
enum { PRESENT = 0 };

struct team {
    /* Null if it has no timer. */
    struct region *region;
    int64_t started;
    /* The index of the node that its workers' regions belong under, or 0. */
    uint32_t node;
    struct record *leader, *phases;
    /* The record that takes its time, unless it is inside another team. */
    struct record *outermost;
    struct context outer;
    const struct path *before;
    struct join barriers[2];
};

/* The thread that meets a parallel construct calls these two. */
void open_team(struct team *team);
void close_team(struct team *team);
/* Each of the team's threads calls these around its share. It may go on to run tasks at the last barrier. */
void join_team(struct team *team, struct strand *strand, unsigned number, unsigned size);
void leave_team(struct strand *strand);

void set_wait(enum wait wait);
/* The same, when the runtime starts a task or goes back to the one before. */
void switch_task(enum wait wait);
void enter_barrier(void);
void leave_barrier(void);
void leave_taskwait(void);

/* Null in a task that has no timer. */
static inline struct strand *current_strand(void) {
    return context.strand == &unseen_task ? NULL : context.strand ? context.strand : &initial_task;
}

/* tasks.c. A task's handle starts with this. */
struct task_identity {
    uint64_t id;
    struct region *region;
};

/* The runtime has been asked for a task, which its creator may have to wait for. */
void note_task_kind(bool is_undeferred, bool is_final);

#pragma GCC visibility pop

#endif
