/* The bytes of MPI's requests. Those of a receive are known only when it completes, perhaps on another thread, and they
 * go to the call that posted or started it. The numbers are the positions of arguments in the C interface. */
#include <string.h>

#include "mpi_data.h"
#include "span.h"

struct request {
    struct request *next;
    argument handle;
    /* Takes the bytes when it completes. It is null unless this is a receive that is under way. */
    struct record *node;
    /* A persistent request sends these each time that it is started. */
    int64_t bytes;
    bool is_persistent, is_receive;
};

enum { BUCKETS = 4096 };

/* The lock also guards the bytes of the nodes that requests point to. */
static _Atomic bool is_locked;
static struct request *buckets[BUCKETS];
static _Atomic size_t receives_under_way;

/* Another thread may get a handle again before this one has noted that it is free, so the oldest is the one meant. */
static struct request **link_to(argument handle) {
    struct request **link = &buckets[((uint64_t)handle * 0x9e3779b97f4a7c15u >> 32) % BUCKETS];
    while (*link && (*link)->handle != handle) link = &(*link)->next;
    return link;
}

static void set_node(struct request *request, struct record *node) {
    ADD(receives_under_way, (size_t)((node != NULL) - (request->node != NULL)));
    request->node = node;
}

static void forget(struct request **link) {
    struct request *request = *link;
    set_node(request, NULL);
    *link = request->next;
    release(own_pool(), request, sizeof *request);
}

/* Keeps the request that a call has just made. */
static void remember(const struct call *call, int position, struct request known) {
    struct request *request = allocate(own_pool(), sizeof *request);
    if (!request) {
        report_loss(ENOMEM);
        return;
    }
    *request = known;
    request->handle = handle_in(call->mpi, call->arguments[position], 0);
    lock_briefly(&is_locked);
    struct request **link = link_to(request->handle);
    while (*link) link = &(*link)->next;
    *link = request;
    if (!known.is_persistent) set_node(request, call->node);
    unlock_briefly(&is_locked);
}

static bool has_partner(const struct call *call) { return int_at(call, 3) != call->mpi->no_process; }

int posts_receive(struct call *call) {
    int result = pass_on(call);
    if (result == 0 && has_partner(call)) remember(call, 6, (struct request){.is_receive = true});
    return result;
}

int posts_probed(struct call *call) {
    int result = pass_on(call);
    if (result == 0) remember(call, 4, (struct request){.is_receive = true});
    return result;
}

int prepares_send(struct call *call) {
    int result = pass_on(call);
    if (result != 0) return result;
    int64_t bytes = has_partner(call) ? bytes_of(call->mpi, int_at(call, 1), call->arguments[2]) : 0;
    remember(call, 6, (struct request){.bytes = bytes, .is_persistent = true});
    return result;
}

int prepares_receive(struct call *call) {
    int result = pass_on(call);
    if (result == 0) remember(call, 6, (struct request){.is_persistent = true, .is_receive = has_partner(call)});
    return result;
}

/* Open MPI may give a request another handle as it starts it. */
static void note_start(const struct call *call, argument old_handle, argument handle) {
    struct request **link = link_to(old_handle), *request = *link;
    if (!request) {
        /* It is that of a collective or of a partitioned message. */
        ADD(call->node->call_site.unmeasured_calls, 1);
        return;
    }
    if (request->is_receive) set_node(request, call->node);
    ADD(call->node->call_site.bytes, request->bytes);
    if (handle == old_handle) return;
    *link = request->next;
    link = link_to(request->handle = handle);
    request->next = *link;
    *link = request;
}

/* A call's handles as they were before it, and room for its statuses. */
struct batch {
    int count;
    argument handles, statuses;
    /* Of the block that they are in, unless they fit here. */
    size_t size;
    uint64_t room[64];
};

/* Returns false when memory is short. */
static bool open_batch(struct batch *batch, const struct call *call, int count, int handles_position) {
    size_t slots = count > 0 ? (size_t)count : 1, handle_bytes = slots * sizeof(argument);
    batch->count = count;
    batch->size = handle_bytes + slots * sizeof(struct status);
    char *block = batch->size <= sizeof batch->room ? (char *)batch->room : allocate(own_pool(), batch->size);
    if (!block) return report_loss(ENOMEM), false;
    batch->handles = (argument)block;
    batch->statuses = (argument)(block + handle_bytes);
    const void *handles = (const void *)call->arguments[handles_position];
    if (count > 0 && handles) memcpy(block, handles, (size_t)count * call->mpi->handle_size);
    else batch->count = 0;
    return true;
}

static void close_batch(const struct batch *batch) {
    if (batch->size > sizeof batch->room) release(own_pool(), (void *)batch->handles, batch->size);
}

static int start(struct call *call, int count, int position) {
    struct batch batch;
    if (!open_batch(&batch, call, count, position)) return pass_on(call);
    int result = pass_on(call);
    lock_briefly(&is_locked);
    for (int at = 0; result == 0 && at < batch.count; at++)
        note_start(call, handle_in(call->mpi, batch.handles, at), handle_in(call->mpi, call->arguments[position], at));
    unlock_briefly(&is_locked);
    close_batch(&batch);
    return result;
}

int starts(struct call *call) { return start(call, 1, 0); }
int starts_all(struct call *call) { return start(call, int_at(call, 0), 1); }

/* Nobody will learn how much such a receive gets. */
static void abandon(struct request **link) {
    if ((*link)->node) ADD((*link)->node->call_site.unmeasured_calls, 1);
    forget(link);
}

int frees_request(struct call *call) {
    lock_briefly(&is_locked);
    struct request **link = call->arguments[0] ? link_to(handle_in(call->mpi, call->arguments[0], 0)) : NULL;
    if (link && *link) abandon(link);
    unlock_briefly(&is_locked);
    return pass_on(call);
}

/* Where a function that completes requests has each argument. */
enum { NONE = -1 };
struct positions {
    int count, handles, statuses;
    /* Says whether anything has completed. */
    int flag;
    /* Say how many have, and which. With no `done`, there is one index at most. */
    int done, indices;
};

static void note_completion(const struct mpi *mpi, const struct batch *batch, int request, int status) {
    struct request **link = request >= 0 ? link_to(handle_in(mpi, batch->handles, request)) : NULL;
    if (!link || !*link || !(*link)->node) return;
    ADD((*link)->node->call_site.bytes, bytes_in_status(mpi, batch->statuses + status * (argument)mpi->status_size));
    if ((*link)->is_persistent) set_node(*link, NULL);
    else forget(link);
}

/* A call that fails may have freed any of its requests. */
static void note_failure(const struct call *call, const struct batch *batch, int handles_position) {
    for (int at = 0; at < batch->count; at++) {
        argument handle = handle_in(call->mpi, batch->handles, at);
        struct request **link = link_to(handle);
        if (*link && handle_in(call->mpi, call->arguments[handles_position], at) != handle) abandon(link);
    }
}

static inline int completed_count(const struct call *call, struct positions where, int count) {
    if (where.done != NONE) return *(const int *)call->arguments[where.done];
    return where.indices == NONE ? count : 1;
}

static inline int complete(struct call *call, struct positions where) {
    struct batch batch;
    int count = where.count == NONE ? 1 : int_at(call, where.count);
    if (!GET(receives_under_way) || !open_batch(&batch, call, count, where.handles)) return pass_on(call);
    argument *statuses = &call->arguments[where.statuses];
    if (*statuses == call->mpi->ignored_status) *statuses = batch.statuses;
    batch.statuses = *statuses;
    int result = pass_on(call);
    if (result != 0 || where.flag == NONE || *(const int *)call->arguments[where.flag]) {
        const int *indices = where.indices == NONE ? NULL : (const int *)call->arguments[where.indices];
        int done = result == 0 ? completed_count(call, where, count) : 0;
        lock_briefly(&is_locked);
        if (result != 0) note_failure(call, &batch, where.handles);
        for (int at = 0; at < done && at < batch.count; at++)
            note_completion(call->mpi, &batch, indices ? indices[at] : at, at);
        unlock_briefly(&is_locked);
    }
    close_batch(&batch);
    return result;
}

int waits(struct call *call) { return complete(call, (struct positions){NONE, 0, 1, NONE, NONE, NONE}); }
int tests(struct call *call) { return complete(call, (struct positions){NONE, 0, 2, 1, NONE, NONE}); }
int waits_all(struct call *call) { return complete(call, (struct positions){0, 1, 2, NONE, NONE, NONE}); }
int tests_all(struct call *call) { return complete(call, (struct positions){0, 1, 3, 2, NONE, NONE}); }
int waits_any(struct call *call) { return complete(call, (struct positions){0, 1, 3, NONE, NONE, 2}); }
int tests_any(struct call *call) { return complete(call, (struct positions){0, 1, 4, 3, NONE, 2}); }
int completes_some(struct call *call) { return complete(call, (struct positions){0, 1, 4, NONE, 2, 3}); }

bool only_completes(byte_counter *counter) {
    return counter == waits || counter == waits_all || counter == waits_any || counter == tests ||
           counter == tests_all || counter == tests_any || counter == completes_some;
}
