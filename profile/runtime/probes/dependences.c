/* Turns depend clauses and OpenACC queues into the parents of a task. */
#include <errno.h>
#include <stdlib.h>

#include "probes.h"

/* A table forgets everything after this many dependences, which bounds its memory and loses a few edges. */
enum { MOST_DEPENDENCES = 1 << 18 };

/* The tasks that name one address come in groups: readers, members of one set, or a single writer.
 * A task follows all of the group before its own. */
struct entry {
    uint64_t key;
    bool is_used;
    enum accinst_order order;
    struct ids current, previous;
};

struct dependences {
    size_t capacity, used, recorded;
    struct entry entries[];
};

void accinst_append(struct ids *ids, uint64_t id) {
    if (ids->count == ids->capacity) {
        int saved_errno = errno;
        size_t capacity = 2 * ids->capacity + 2;
        uint64_t *items = realloc(ids->items, capacity * sizeof *items);
        errno = saved_errno;
        if (!items) return;
        ids->items = items;
        ids->capacity = capacity;
    }
    ids->items[ids->count++] = id;
}

void accinst_free_dependences(struct dependences *table) {
    for (size_t at = 0; table && at < table->capacity; at++) {
        free(table->entries[at].current.items);
        free(table->entries[at].previous.items);
    }
    free(table);
}

static struct entry *slot(struct dependences *table, uint64_t key) {
    size_t at = (size_t)((key * 0x9e3779b97f4a7c15u) >> 32);
    while (table->entries[at &= table->capacity - 1].is_used && table->entries[at].key != key) at++;
    return &table->entries[at];
}

static struct entry *entry_for(struct dependences **table, uint64_t key) {
    if (*table && (*table)->recorded == MOST_DEPENDENCES) {
        accinst_free_dependences(*table);
        *table = NULL;
        tasktimer_mark(LOST_EDGES_MARK);
    }
    struct dependences *old = *table;
    if (!old || 2 * old->used >= old->capacity) {
        size_t capacity = old ? 2 * old->capacity : 8;
        struct dependences *new = calloc(1, sizeof *new + capacity * sizeof *new->entries);
        if (!new) return NULL;
        if (old) *new = *old;
        new->capacity = capacity;
        for (size_t at = 0; old && at < old->capacity; at++)
            if (old->entries[at].is_used) *slot(new, old->entries[at].key) = old->entries[at];
        free(old);
        *table = new;
    }
    struct entry *entry = slot(*table, key);
    (*table)->used += !entry->is_used;
    entry->is_used = true;
    entry->key = key;
    return entry;
}

static void follow(struct thread *thread, const struct ids *group) {
    for (size_t at = 0; at < group->count; at++) accinst_append(&thread->parents, group->items[at]);
}

static void join(struct thread *thread, struct dependences **table, enum accinst_order order, uint64_t key,
                 uint64_t id) {
    struct entry *entry = entry_for(table, key);
    if (!entry) return;
    /* Readers, and new addresses, are what makes a table grow. */
    (*table)->recorded += order != ACCINST_ORDER_OUT || !entry->current.count;
    if (order == ACCINST_ORDER_OUT || order != entry->order) {
        struct ids recycled = entry->previous;
        entry->previous = entry->current;
        entry->current = recycled;
        entry->current.count = 0;
        entry->order = order;
    }
    follow(thread, &entry->previous);
    accinst_append(&entry->current, id);
}

static int compare(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void accinst_resolve(struct thread *thread, struct dependences **siblings, uint64_t id) {
    for (size_t at = 0; at + 1 < thread->pending.count; at += 2) {
        enum accinst_order order = (enum accinst_order)thread->pending.items[at];
        uint64_t key = thread->pending.items[at + 1];
        struct dependences *queues = thread->queues;
        if (order == ACCINST_ORDER_AFTER_QUEUES) {
            for (size_t queue = 0; queues && queue < queues->capacity; queue++)
                follow(thread, &queues->entries[queue].current);
        } else if (order == ACCINST_ORDER_AFTER_QUEUE) {
            if (queues) follow(thread, &slot(queues, key)->current);
        } else if (order == ACCINST_ORDER_ON_QUEUE) {
            join(thread, &thread->queues, ACCINST_ORDER_OUT, key, id);
        } else {
            join(thread, siblings, order, key, id);
        }
    }
    struct ids *parents = &thread->parents;
    if (parents->count > 1) qsort(parents->items, parents->count, sizeof id, compare);
    size_t kept = 0;
    for (size_t at = 0; at < parents->count; at++)
        if (parents->items[at] != id && (!kept || parents->items[kept - 1] != parents->items[at]))
            parents->items[kept++] = parents->items[at];
    parents->count = kept;
}
