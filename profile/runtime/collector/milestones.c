/* Finds the tasks that others depend on, by id. It keeps all that have not ended, and a fixed number of the rest. */
#include <stdlib.h>

#include "span.h"

enum { BUCKETS = 1 << 16, MOST_RETIRED = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table {
    struct milestone *buckets[BUCKETS], *retired[MOST_RETIRED];
    size_t oldest;
} *table;

static struct milestone **bucket_of(uint64_t id) {
    return &table->buckets[(id * 0x9e3779b97f4a7c15u >> 32) % BUCKETS];
}

struct milestone *add_milestone(uint64_t id, struct region *region) {
    pthread_mutex_lock(&lock);
    if (!table) table = calloc(1, sizeof *table);
    struct milestone *milestone = table ? malloc(sizeof *milestone) : NULL;
    if (milestone) {
        milestone->id = id;
        milestone->region = region;
        milestone->was_wanted = false;
        init_join(&milestone->end);
        milestone->next = *bucket_of(id);
        *bucket_of(id) = milestone;
    }
    pthread_mutex_unlock(&lock);
    return milestone;
}

struct milestone *find_milestone(uint64_t id) {
    pthread_mutex_lock(&lock);
    struct milestone *milestone = table ? *bucket_of(id) : NULL;
    while (milestone && milestone->id != id) milestone = milestone->next;
    if (milestone) milestone->was_wanted = true, milestone->end.holders++;
    pthread_mutex_unlock(&lock);
    return milestone;
}

void release_milestone(struct milestone *milestone) {
    if (--milestone->end.holders == 0) free(milestone);
}

static void drop(struct milestone *milestone) {
    struct milestone **link = bucket_of(milestone->id);
    while (*link && *link != milestone) link = &(*link)->next;
    if (*link) *link = milestone->next;
    release_milestone(milestone);
}

/* One that was wanted since the last round stays, so that a task which millions read from is never lost. */
void retire_milestone(struct milestone *milestone) {
    pthread_mutex_lock(&lock);
    while (table && milestone) {
        struct milestone **slot = &table->retired[table->oldest++ % MOST_RETIRED];
        if (*slot && (*slot)->was_wanted) {
            (*slot)->was_wanted = false;
            continue;
        }
        if (*slot) drop(*slot);
        *slot = milestone;
        milestone = NULL;
    }
    pthread_mutex_unlock(&lock);
}

void forget_milestones(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    table = NULL;
}
