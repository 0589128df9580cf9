/* The records of launches and transfers. */
#define _GNU_SOURCE
#include "devices.h"

#include <stdlib.h>
#include <strings.h>

#include "teams.h"

/* LLVM's runtime says nothing when a `target` construct runs on the host. */
static void check_for_target_device(void) {
    int (*count_devices)(void);
    *(void **)&count_devices = accinst_find_symbol("omp_get_num_devices");
    const char *policy = getenv("OMP_TARGET_OFFLOAD");
    bool is_disabled = policy && strcasecmp(policy, "disabled") == 0;
    if (count_devices && this_thread() && (is_disabled || count_devices() == 0)) set_flag(FLAG_NO_TARGET_DEVICE);
}

static pthread_once_t cuda_once = PTHREAD_ONCE_INIT;

void watch_device_code(void) {
    AS_GUEST;
    pthread_once(&cuda_once, watch_cuda);
    if (watches_cuda) this_thread();
}

void watch_devices(const struct region *region) {
    if (!region->is_target && !region->is_openacc && !region->is_do_concurrent) return;
    AS_GUEST;
    pthread_once(&cuda_once, watch_cuda);
    if (region->is_target) check_for_target_device();
    if (region->is_openacc) register_with_openacc();
}

/* A process that has started no timer has no profile. */
struct record *record_of_cause(enum kind kind, uint32_t link) {
    struct thread *thread = header && is_measuring() ? this_thread() : NULL;
    if (!thread) return NULL;
    struct region *region = context.deferred_target ? context.deferred_target : thread->top->region;
    if (!region) region = find_region("outside timed directives");
    return region ? record_for(thread, region, kind, link) : NULL;
}

void note_construct(struct construct construct) {
    struct record *record = record_of_cause(KIND_DEVICE, 0);
    if (!record) return;
    record->device.on_host += construct.is_on_host;
    record->device.deferred += construct.is_deferred;
    record->device.is_watched |= construct.is_watched;
}

void note_launch(int64_t time) {
    struct record *record = time == NOT_TIMED && watches_cuda ? NULL : record_of_cause(KIND_DEVICE, 0);
    if (!record) return;
    if (time != NOT_TIMED) ADD(record->device.kernel_time, time), ADD(record->device.timed_launches, 1);
    record->device.launches++;
}

static THREAD_LOCAL struct record *open_edge;

void begin_data_edge(void) {
    if (!open_edge && current_thread && (open_edge = record_of_cause(KIND_DATA_EDGES, 0)))
        ADD(open_edge->amount, -ticks());
}

void end_data_edge(void) {
    if (open_edge) ADD(open_edge->amount, ticks());
    open_edge = NULL;
}

/* A transfer that has been pushed out of the table counts as new, so repeats are never overstated. */
static bool is_repeat(const struct record *record, const void *host_address, size_t bytes) {
    static _Atomic uint64_t recent[4096];
    const uint64_t mix = 0x9e3779b97f4a7c15u;
    uint64_t key = ((((uint64_t)record->name << 1 | record->link) * mix + (uintptr_t)host_address) * mix + bytes) * mix;
    return atomic_exchange(&recent[key >> 52], key) == key;
}

_Atomic bool runtime_tells_of_transfers;

void count_transfer(struct record *record, size_t bytes) {
    record->transfers.count++;
    record->transfers.bytes += (int64_t)bytes;
}

void count_if_repeated(struct record *record, const void *host_address, size_t bytes) {
    if (!host_address || !is_repeat(record, host_address, bytes)) return;
    record->transfers.repeated_bytes += (int64_t)bytes;
}

void note_transfer(enum direction direction, const void *host_address, size_t bytes, int64_t time) {
    struct record *record = record_of_cause(KIND_TRANSFERS, direction);
    if (!record) return;
    if (time != NOT_TIMED) ADD(record->transfers.time, time), ADD(record->transfers.timed, 1);
    if (time != NOT_TIMED || !watches_cuda) count_transfer(record, bytes);
    count_if_repeated(record, host_address, bytes);
}
