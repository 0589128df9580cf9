/* Lists of task ids. */
#include "probes.h"

bool accinst_grow_ids(struct thread *thread, struct ids *ids) {
    uint32_t capacity = ids->capacity ? 2 * ids->capacity : CACHE_LINE / sizeof(uint64_t);
    uint64_t *items = allocate(pool_of(thread), capacity * sizeof *items);
    if (!items) {
        tasktimer_mark(LOST_EDGES_MARK);
        return false;
    }
    uint32_t count = ids->count;
    memcpy(items, items_of(ids), count * sizeof *items);
    accinst_free_ids(thread, ids);
    *ids = (struct ids){.many = items, .count = count, .capacity = capacity};
    return true;
}

void accinst_free_ids(struct thread *thread, struct ids *ids) {
    if (ids->capacity) release(pool_of(thread), ids->many, ids->capacity * sizeof *ids->many);
    *ids = (struct ids){0};
}

/* This is Shell's sort, because qsort takes memory from the program's heap. */
static void sort(uint64_t *items, size_t count) {
    for (size_t gap = count; gap > 1;) {
        gap = gap / 3 + (gap < 3);
        for (size_t next = gap; next < count; next++) {
            uint64_t item = items[next];
            size_t at = next;
            for (; at >= gap && items[at - gap] > item; at -= gap) items[at] = items[at - gap];
            items[at] = item;
        }
    }
}

void accinst_keep_distinct(struct ids *ids, uint64_t own) {
    uint64_t *items = items_of(ids);
    uint32_t kept = 0;
    sort(items, ids->count);
    for (size_t at = 0; at < ids->count; at++)
        if (items[at] != own && (!kept || items[kept - 1] != items[at])) items[kept++] = items[at];
    ids->count = kept;
}
