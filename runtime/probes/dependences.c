/* Turns depend clauses and OpenACC queues into the parents of a task. */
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

static size_t size_for(size_t capacity) { return sizeof(struct dependences) + capacity * sizeof(struct entry); }

static void append_all(struct thread *thread, struct ids *to, struct ids *group) {
    for (size_t at = 0; at < group->count; at++) append(thread, to, items_of(group)[at]);
}

static void forget(struct thread *thread, struct ids *group) {
    if (accinst_collector) append_all(thread, &thread->forgotten, group);
    group->count = 0;
}

void accinst_free_dependences(struct thread *thread, struct dependences *table) {
    if (!table) return;
    for (struct entry *entry = table->entries; entry < table->entries + table->capacity; entry++) {
        if (!entry->is_used) continue;
        forget(thread, &entry->current);
        forget(thread, &entry->previous);
        accinst_free_ids(thread, &entry->current);
        accinst_free_ids(thread, &entry->previous);
    }
    release(pool_of(thread), table, size_for(table->capacity));
}

/* The words of one cache line get neighbouring entries, since tasks often go through an array in order. */
static size_t hash_of(uint64_t key) {
    enum { WORD = 8 };
    uint64_t line = key / CACHE_LINE * WORD + key % WORD;
    return (size_t)((line * 0x9e3779b97f4a7c15u >> 32) + key % CACHE_LINE / WORD);
}

static struct entry *slot(struct dependences *table, uint64_t key) {
    size_t at = hash_of(key);
    while (table->entries[at &= table->capacity - 1].is_used && table->entries[at].key != key) at++;
    return &table->entries[at];
}

static bool grow_table(struct thread *thread, struct dependences **table) {
    struct dependences *old = *table;
    size_t capacity = old ? 2 * old->capacity : 8;
    struct dependences *new = accinst_allocate_zeroed(pool_of(thread), size_for(capacity));
    if (!new) return false;
    if (old) *new = *old;
    new->capacity = capacity;
    for (size_t at = 0; old && at < old->capacity; at++)
        if (old->entries[at].is_used) *slot(new, old->entries[at].key) = old->entries[at];
    if (old) release(pool_of(thread), old, size_for(old->capacity));
    *table = new;
    return true;
}

/* Returns null when memory is short. */
static struct entry *entry_for(struct thread *thread, struct dependences **table, uint64_t key) {
    if (*table && (*table)->recorded == MOST_DEPENDENCES) {
        accinst_free_dependences(thread, *table);
        *table = NULL;
        tasktimer_mark(LOST_EDGES_MARK);
    }
    bool is_full = !*table || 2 * (*table)->used >= (*table)->capacity;
    if (is_full && !grow_table(thread, table)) {
        tasktimer_mark(LOST_EDGES_MARK);
        return NULL;
    }
    struct entry *entry = slot(*table, key);
    (*table)->used += !entry->is_used;
    entry->is_used = true;
    entry->key = key;
    return entry;
}

/* Returns whether the table now mentions the task. */
static bool join(struct thread *thread, struct dependences **table, enum accinst_order order, uint64_t key,
                 uint64_t id) {
    struct entry *entry = entry_for(thread, table, key);
    if (!entry) return false;
    /* Readers, and new addresses, are what makes a table grow. */
    (*table)->recorded += order != ACCINST_ORDER_OUT || !entry->current.count;
    if (order == ACCINST_ORDER_OUT || order != entry->order) {
        forget(thread, &entry->previous);
        struct ids recycled = entry->previous;
        entry->previous = entry->current;
        entry->current = recycled;
        entry->order = order;
    }
    append_all(thread, &thread->parents, &entry->previous);
    append(thread, &entry->current, id);
    /* No other task joins a writer's group, so none follows the one before it. */
    if (order == ACCINST_ORDER_OUT) forget(thread, &entry->previous);
    return true;
}

size_t accinst_resolve(struct thread *thread, struct dependences **siblings, uint64_t id) {
    const uint64_t *pending = items_of(&thread->pending);
    size_t mentions = 0;
    for (size_t at = 0; at + 1 < thread->pending.count; at += 2) {
        enum accinst_order order = (enum accinst_order)pending[at];
        uint64_t key = pending[at + 1];
        struct dependences *queues = thread->queues;
        if (order == ACCINST_ORDER_AFTER_QUEUES) {
            for (size_t queue = 0; queues && queue < queues->capacity; queue++)
                append_all(thread, &thread->parents, &queues->entries[queue].current);
        } else if (order == ACCINST_ORDER_AFTER_QUEUE) {
            if (queues) append_all(thread, &thread->parents, &slot(queues, key)->current);
        } else if (order == ACCINST_ORDER_ON_QUEUE) {
            mentions += join(thread, &thread->queues, ACCINST_ORDER_OUT, key, id);
        } else {
            mentions += join(thread, siblings, order, key, id);
        }
    }
    accinst_keep_distinct(&thread->parents, id);
    return mentions;
}
