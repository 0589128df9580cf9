/* The transfers that a program tells TaskStubs of. They may overlap and end on any thread, so they are on no stack,
 * and have an inclusive time only. */
#include <stdio.h>

#include "trace.h"

/* The latest first. It needs `store_lock`. */
static struct transfer {
    struct transfer *next;
    uint64_t id;
    struct region *region;
    int64_t started;
} *open_transfers;

static const char *kind_of(const struct execution_space *space) {
    return !space ? "?" : space->type == SPACE_CPU ? "CPU" : space->type == SPACE_GPU ? "GPU" : "other";
}

EXPORT void tasktimer_data_transfer_start_impl(uint64_t id, struct execution_space *from_space, const char *from_name,
                                               const void *from, struct execution_space *to_space, const char *to_name,
                                               const void *to) {
    (void)from, (void)to;
    struct thread *thread = this_thread();
    if (!thread || !is_measuring()) return;
    char name[256];
    snprintf(name, sizeof name, "transfer %.100s (%s) to %.100s (%s)", from_name ? from_name : "data",
             kind_of(from_space), to_name ? to_name : "data", kind_of(to_space));
    struct region *region = find_region(name);
    struct edge *edge = region ? find_edge(thread, thread->root, region) : NULL;
    struct transfer *transfer = edge ? allocate(&thread->pool, sizeof *transfer) : NULL;
    if (edge) edge->node->calls++;
    pthread_mutex_lock(&store_lock);
    if (transfer) *transfer = (struct transfer){open_transfers, id, region, ticks()}, open_transfers = transfer;
    pthread_mutex_unlock(&store_lock);
}

EXPORT void tasktimer_data_transfer_stop_impl(uint64_t id) {
    struct thread *thread = this_thread();
    int64_t now = ticks();
    pthread_mutex_lock(&store_lock);
    struct transfer **link = &open_transfers;
    while (*link && (*link)->id != id) link = &(*link)->next;
    struct transfer *transfer = *link;
    if (transfer) *link = transfer->next;
    pthread_mutex_unlock(&store_lock);
    struct edge *edge = thread && transfer ? find_edge(thread, thread->root, transfer->region) : NULL;
    if (edge) {
        edge->tally->inclusive += now - transfer->started;
        note_duration(edge->tally, now - transfer->started);
        if (is_tracing)
            trace(thread, EVENT_TRANSFER, transfer->region, now, (uint64_t[]){(uint64_t)transfer->started}, 1);
    }
    release(own_pool(), transfer, sizeof *transfer);
}
