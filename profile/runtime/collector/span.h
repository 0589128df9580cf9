/* The longest chain of tasks, found as they run. Each task carries the longest path that leads to it, so the graph
 * is never stored, and memory depends only on how many tasks are alive. */
#ifndef ACCINST_SPAN_H
#define ACCINST_SPAN_H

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
    struct join *outer;
    struct path longest;
};

/* An explicit task, or an implicit one, which has no region and whose own time is on no path. */
struct strand {
    struct region *region;
    /* The tick up to which its time is on its path, or 0 while it does not run. */
    int64_t counted_until;
    struct join *children, *group;
    /* The team's next barrier, and the one after, which a quick thread may be filling already. */
    struct join *barrier, *other_barrier;
    bool is_final;
    struct path path;
};

/* span.c */
void copy_path(struct path *to, const struct path *from);
void init_join(struct join *join);
/* Each takes null for a join that does not exist. */
void offer_path(struct join *join, const struct path *path);
void follow_join(struct path *path, struct join *join);
void release_join(struct join *join);
void init_strand(struct strand *strand, struct region *region, const struct path *before);
/* Puts its time up to `now` on its path. */
void advance_strand(struct strand *strand, int64_t now);
/* The join that a new child of the strand must offer its path to, and then release. */
struct join *hold_children(struct strand *strand);
void open_taskgroup(struct strand *strand);
void close_taskgroup(struct strand *strand);
/* Writes the path to the profile if it is the longest so far. */
void offer_span(const struct path *path);
void forget_span(void);

/* milestones.c. A milestone is the end of a task that others may depend on. */
struct milestone {
    uint64_t id;
    struct region *region;
    struct milestone *next;
    bool was_wanted;
    struct join end;
};
/* Each returns null, or a milestone that the caller must release. */
struct milestone *add_milestone(uint64_t id, struct region *region);
struct milestone *find_milestone(uint64_t id);
void release_milestone(struct milestone *milestone);
/* Releases the milestone of a task that has ended, and keeps it for a while for tasks yet to be created. */
void retire_milestone(struct milestone *milestone);
void forget_milestones(void);

#pragma GCC visibility pop

#endif
