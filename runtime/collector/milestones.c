/* Finds the tasks that others depend on, by id. The probes say when one of theirs can be forgotten. Of other tasks, it
 * keeps all that have not ended, and a fixed number of the rest. */
#include "span.h"

enum { BUCKETS = 1 << 18, MOST_RETIRED = 1 << 16 };

static _Atomic bool is_locked;
static struct milestone **buckets, **retired;
static size_t oldest_retired;

/* Ids that count upwards get neighbouring buckets, which keeps the busy ones in the cache. */
static struct milestone **bucket_of(uint64_t id) {
    return &buckets[(id + ((id >> 16) * 0x9e3779b97f4a7c15u >> 32)) % BUCKETS];
}

static struct milestone *milestone_with(uint64_t id) {
    struct milestone *milestone = buckets ? *bucket_of(id) : NULL;
    while (milestone && milestone->id != id) milestone = milestone->next;
    return milestone;
}

struct milestone *add_milestone(uint64_t id, struct region *region, size_t mentions) {
    struct milestone *milestone = allocate(own_pool(), sizeof *milestone);
    if (!milestone) return NULL;
    milestone->id = id;
    milestone->region = region;
    milestone->mentions = (uint32_t)mentions;
    milestone->was_wanted = false;
    init_join(&milestone->end);
    /* The task holds it, and so do all its mentions as one. */
    PUT(milestone->end.holders, mentions ? 2 : 1);
    lock_briefly(&is_locked);
    if (!buckets) buckets = accinst_allocate_zeroed(NULL, BUCKETS * sizeof *buckets);
    bool is_listed = buckets != NULL;
    if (is_listed) milestone->next = *bucket_of(id), *bucket_of(id) = milestone;
    unlock_briefly(&is_locked);
    if (!is_listed) release(own_pool(), milestone, sizeof *milestone);
    return is_listed ? milestone : NULL;
}

struct milestone *find_milestone(uint64_t id) {
    lock_briefly(&is_locked);
    struct milestone *milestone = milestone_with(id);
    if (milestone) milestone->was_wanted = true, milestone->end.holders++;
    unlock_briefly(&is_locked);
    return milestone;
}

void release_milestone(struct milestone *milestone) {
    if (--milestone->end.holders == 0) release(own_pool(), milestone, sizeof *milestone);
}

static void drop(struct milestone *milestone) {
    struct milestone **link = buckets ? bucket_of(milestone->id) : NULL;
    while (link && *link && *link != milestone) link = &(*link)->next;
    if (link && *link) *link = milestone->next;
    release_milestone(milestone);
}

void forget_mentions(const uint64_t *ids, size_t count) {
    lock_briefly(&is_locked);
    for (size_t at = 0; at < count; at++) {
        struct milestone *milestone = milestone_with(ids[at]);
        if (milestone && milestone->mentions && --milestone->mentions == 0) drop(milestone);
    }
    unlock_briefly(&is_locked);
}

/* One that was wanted since the last round stays, so that a task which millions read from is never lost. */
void retire_milestone(struct milestone *milestone) {
    lock_briefly(&is_locked);
    if (!retired) retired = accinst_allocate_zeroed(NULL, MOST_RETIRED * sizeof *retired);
    while (retired && milestone) {
        struct milestone **slot = &retired[oldest_retired++ % MOST_RETIRED];
        if (*slot && (*slot)->was_wanted) {
            (*slot)->was_wanted = false;
            continue;
        }
        if (*slot) drop(*slot);
        *slot = milestone;
        milestone = NULL;
    }
    if (milestone) drop(milestone);
    unlock_briefly(&is_locked);
}

void forget_milestones(void) {
    is_locked = false;
    buckets = retired = NULL;
}
