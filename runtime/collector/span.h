/* The longest chain of tasks, found as they run. Each task carries the longest path that leads to it, so the graph
 * is never stored, and memory depends only on how many tasks are alive. */
#ifndef ACCINST_SPAN_H
#define ACCINST_SPAN_H

#include <sched.h>
#include <string.h>

#include "collector.h"

#pragma GCC visibility push(hidden)

enum { MOST_STEPS = 12 };

/* A chain's length, and how that divides among the first `MOST_STEPS` directives on it. */
struct path {
    int64_t length;
    size_t count;
    struct step {
        struct region *region;
        int64_t time;
    } steps[MOST_STEPS];
};

/* Where paths meet: the children of one task, a taskgroup, or a barrier. */
struct join {
    _Atomic bool is_locked;
    _Atomic int64_t length;
    _Atomic size_t holders;
    /* The taskgroup around a taskgroup, or the barrier that a task's children end before. */
    struct join *outer;
    struct path longest;
};

/* An explicit task, or an implicit one, which has no region and whose own time is on no path. */
struct strand {
    struct region *region;
    /* The tick up to which its time is on its path, or 0 while it does not run. */
    int64_t counted_until;
    struct join *children, *group;
    size_t child_count;
    /* The team's next barrier, and the one after, which a quick thread may be filling already. */
    struct join *barrier, *other_barrier;
    bool is_final;
    struct path path;
};

/* span.c */
void init_join(struct join *join);
void lengthen_join(struct join *join, const struct path *path);
/* This takes null for a join that does not exist, as `offer_path` and `release_join` do. */
void follow_join(struct path *path, struct join *join);
void free_join(struct join *join);
void make_children_join(struct strand *strand);
void open_taskgroup(struct strand *strand);
void close_taskgroup(struct strand *strand);
/* Writes the path to the profile if it is the longest so far. */
void offer_span(const struct path *path);
void forget_span(void);

/* For a lock that is held for a few instructions, where a mutex would cost twice as much. */
static inline void lock_briefly(_Atomic bool *is_locked) {
    while (atomic_exchange_explicit(is_locked, true, memory_order_acquire)) sched_yield();
}

static inline void unlock_briefly(_Atomic bool *is_locked) {
    atomic_store_explicit(is_locked, false, memory_order_release);
}

/* Most paths have one or two steps, which are not worth a call to memmove. */
static inline void copy_path(struct path *to, const struct path *from) {
    to->length = from->length;
    to->count = from->count;
    for (size_t at = 0; at < from->count; at++) {
        to->steps[at].region = from->steps[at].region;
        to->steps[at].time = from->steps[at].time;
    }
}

static inline void offer_path(struct join *join, const struct path *path) {
    if (join && join->length < path->length) lengthen_join(join, path);
}

static inline void release_join(struct join *join) {
    if (join && --join->holders == 0) free_join(join);
}

/* A strand holds its children's join this many times, and hands one hold to each child with no atomic operation. */
#define PARENT_HOLDS (SIZE_MAX / 2)

/* The join that a new child of the strand must offer its path to, and then release. */
static inline struct join *hold_children(struct strand *strand) {
    if (!strand->children) make_children_join(strand);
    strand->child_count++;
    return strand->children;
}

/* Call it when the strand ends. */
static inline void release_children(struct strand *strand) {
    struct join *children = strand->children;
    if (children && (children->holders -= PARENT_HOLDS - strand->child_count) == 0) free_join(children);
}

static inline void init_strand(struct strand *strand, struct region *region, const struct path *before) {
    strand->region = region;
    strand->counted_until = 0;
    strand->children = strand->group = strand->barrier = strand->other_barrier = NULL;
    strand->is_final = false;
    strand->path.length = 0;
    strand->path.count = 0;
    if (before) copy_path(&strand->path, before);
}

/* Puts its time up to `now` on its path. */
static inline void advance_strand(struct strand *strand, int64_t now) {
    struct path *path = &strand->path;
    int64_t time = now - strand->counted_until;
    size_t at = 0;
    while (at < path->count && path->steps[at].region != strand->region) at++;
    if (at == path->count && at < MOST_STEPS) path->steps[path->count++] = (struct step){strand->region, 0};
    if (at < MOST_STEPS) path->steps[at].time += time;
    path->length += time;
    strand->counted_until = now;
}

/* milestones.c. A milestone is the end of a task that others may depend on. */
struct milestone {
    uint64_t id;
    struct region *region;
    struct milestone *next;
    /* How often the probes have yet to forget it. It is 0 for one that is retired instead. */
    uint32_t mentions;
    bool was_wanted;
    struct join end;
};
/* Each returns null, or a milestone that the caller must release, or retire if it has no mentions. */
struct milestone *add_milestone(uint64_t id, struct region *region, size_t mentions);
struct milestone *find_milestone(uint64_t id);
void release_milestone(struct milestone *milestone);
/* Releases the milestone of a task that has ended, and keeps it for a while for tasks yet to be created. */
void retire_milestone(struct milestone *milestone);
void forget_mentions(const uint64_t *ids, size_t count);
void forget_milestones(void);

#pragma GCC visibility pop

#endif
