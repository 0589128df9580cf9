/* Knows which asynchronous work the program has not waited for, and what is ordered after what. */
#include <string.h>

#include "verify.h"

/* Queues past this many share the last one, and the oldest work gives way to new. Both only hide conflicts.
 */
enum { MOST_QUEUES = 64, MOST_PENDING = 256 };

static int queues[MOST_QUEUES];
static size_t queue_count, pending_count;
static uint64_t sequence;
/* For each queue, the latest work of each other queue that it has waited for. */
static uint64_t waited[MOST_QUEUES][MOST_QUEUES];
static struct work pending[MOST_PENDING];

static size_t number_of(int queue) {
    for (size_t number = 0; number < queue_count; number++)
        if (queues[number] == queue) return number;
    if (queue_count < MOST_QUEUES) queues[queue_count++] = queue;
    return queue_count - 1;
}

void add_pending(struct work work) {
    WITH_LOCK;
    if (pending_count == MOST_PENDING) memmove(pending, pending + 1, --pending_count * sizeof *pending);
    work.queue_number = number_of(work.queue);
    work.sequence = ++sequence;
    work.next_serial = next_serial();
    pending[pending_count] = work;
    STORE(pending_count, pending_count + 1);
}

static bool is_before(const struct work *work, size_t queue_number) {
    return work->queue_number == queue_number || work->sequence <= waited[queue_number][work->queue_number];
}

void wait_for(int queue, int waiter) {
    if (queue == SYNCHRONOUS || !LOAD(pending_count)) return;
    WITH_LOCK;
    size_t awaited = number_of(queue), kept = 0;
    if (waiter != SYNCHRONOUS) {
        uint64_t *known = waited[number_of(waiter)];
        for (size_t other = 0; other < queue_count; other++)
            known[other] = larger(known[other], waited[awaited][other]);
        known[awaited] = sequence;
        return;
    }
    for (size_t index = 0; index < pending_count; index++)
        if (!is_before(&pending[index], awaited)) pending[kept++] = pending[index];
    STORE(pending_count, kept);
}

void wait_for_all(int waiter) {
    WITH_LOCK;
    for (size_t number = 0; number < queue_count; number++) wait_for(queues[number], waiter);
}

void finish_tasks(void) {
    if (self.launch) return;
    wait_for(DEPENDENT_TASKS, SYNCHRONOUS);
    wait_for(INDEPENDENT_TASKS, SYNCHRONOUS);
}

size_t find_unordered(int queue, struct work *found, size_t capacity) {
    size_t count = 0;
    bool is_in_order = queue != SYNCHRONOUS && queue != INDEPENDENT_TASKS;
    size_t number = is_in_order ? number_of(queue) : 0;
    for (size_t index = pending_count; index-- > 0 && count < capacity;)
        if (!is_in_order || !is_before(&pending[index], number)) found[count++] = pending[index];
    return count;
}

bool is_any_kernel_pending(void) {
    for (size_t index = 0; index < pending_count; index++)
        if (pending[index].is_kernel) return true;
    return false;
}

bool uses_older_copy(const struct work *work, uintptr_t address) {
    WITH_LOCK;
    const struct mapping *mapping = mapping_at(address);
    /* Tasks that ran at once would have shared one mapping. */
    return !is_task(work) && mapping && mapping->serial >= work->next_serial;
}

bool check_host_access(uintptr_t address, bool is_write, const void *code) {
    WITH_LOCK;
    bool is_in_flight = false;
    for (const struct work *work = pending; work < pending + pending_count; work++) {
        if (work->is_kernel) continue;
        is_in_flight |= overlap(work->range, (struct range){address / BLOCK * BLOCK, BLOCK});
        if (!holds(work->range, address) || !(is_write || work->destination == HOST)) continue;
        struct finding finding = {PENDING,           HOST, is_write, work->destination == HOST, code,
                                  .address = address};
        finding.other_site = work->site;
        finding.culprit = work->use;
        locate(&finding);
        finding.culprit = NULL;
        record(&finding, work->use->number);
        break;
    }
    return is_in_flight;
}
