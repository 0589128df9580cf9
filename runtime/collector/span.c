/* Paths, and the places where they meet. */
#include "span.h"

static pthread_mutex_t span_lock = PTHREAD_MUTEX_INITIALIZER;
static struct record *step_records;

void init_join(struct join *join) {
    atomic_init(&join->is_locked, false);
    atomic_init(&join->length, 0);
    atomic_init(&join->holders, 1);
    join->outer = NULL;
}

static struct join *new_join(void) {
    struct join *join = allocate(own_pool(), sizeof *join);
    if (join) init_join(join);
    else set_flag(FLAG_SPAN_IS_UNKNOWN);
    return join;
}

void lengthen_join(struct join *join, const struct path *path) {
    lock_briefly(&join->is_locked);
    if (join->length < path->length) {
        copy_path(&join->longest, path);
        atomic_store_explicit(&join->length, path->length, memory_order_release);
    }
    unlock_briefly(&join->is_locked);
}

void follow_join(struct path *path, struct join *join) {
    if (!join || join->length <= path->length) return;
    lock_briefly(&join->is_locked);
    copy_path(path, &join->longest);
    unlock_briefly(&join->is_locked);
}

void free_join(struct join *join) {
    if (join->length) offer_path(join->outer, &join->longest);
    release(own_pool(), join, sizeof *join);
}

void make_children_join(struct strand *strand) {
    strand->child_count = 0;
    strand->children = new_join();
    if (!strand->children) return;
    PUT(strand->children->holders, PARENT_HOLDS);
    /* A task's children reach the barrier together, so that a team's threads seldom meet at its join. */
    if (strand->region && strand->region->is_task) strand->children->outer = strand->barrier;
}

void open_taskgroup(struct strand *strand) {
    struct join *group = new_join();
    if (!group) return;
    group->outer = strand->group;
    strand->group = group;
}

void close_taskgroup(struct strand *strand) {
    struct join *group = strand->group;
    if (!group) return;
    follow_join(&strand->path, group);
    strand->group = group->outer;
    group->outer = NULL;
    release_join(group);
}

static void write_span(const struct path *path) {
    if (!step_records) {
        pthread_mutex_lock(&store_lock);
        step_records = take_records(MOST_STEPS);
        pthread_mutex_unlock(&store_lock);
        for (size_t at = 0; step_records && at < MOST_STEPS; at++) step_records[at].kind = KIND_STEP;
    }
    for (size_t at = 0; step_records && at < MOST_STEPS && (at < path->count || step_records[at].name); at++) {
        PUT(step_records[at].name, at < path->count ? path->steps[at].region->record : 0);
        PUT(step_records[at].amount, at < path->count ? path->steps[at].time : 0);
    }
    PUT(header->span, path->length);
}

/* A gain of under a thousandth is left out, or all threads would queue here while the longest chain grows. */
void offer_span(const struct path *path) {
    if (!header || header->span + header->span / 1024 >= path->length) return;
    pthread_mutex_lock(&span_lock);
    if (header->span < path->length) write_span(path);
    pthread_mutex_unlock(&span_lock);
}

void forget_span(void) {
    span_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    step_records = NULL;
    forget_milestones();
}
