/* Asks NVIDIA's CUPTI what its devices do, since the OpenACC and OpenMP runtimes do not time them, and libgomp tells
 * of no transfer. An operation is counted when the driver is asked for it, and its time arrives later.
 * The layouts are those of cupti_activity.h and cupti_callbacks.h. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devices.h"

enum { DRIVER_API = 1, ON_ENTRY = 0, MEMCPY = 1, CONCURRENT_KERNEL = 10, HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };
enum { BUFFER_BYTES = 1 << 20, MOST_PENDING = 1 << 18, FLUSH_NANOSECONDS = 200000000 };

struct call {
    int site;
    const char *function;
    const struct {
        const void *to, *from;
        size_t bytes;
    } *copy;
    const void *unused[5];
    uint32_t id;
};

struct activity {
    uint32_t kind;
    uint8_t copy_kind;
    uint64_t bytes, start, end;
    uint32_t before_copy_id[3], copy_id, before_kernel_id[11], kernel_id;
};

/* Where the figures of a call go. A graph's launch may have any number of kernels and transfers. */
static struct pending {
    uint32_t id;
    /* If not, its operations are counted as their times arrive. */
    bool is_counted;
    struct record *device, *transfers[2];
} *pending;

_Atomic bool watches_cuda;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;
static int (*flush)(uint32_t), (*next_activity)(void *, size_t, struct activity **);
static int (*count_dropped)(void *, uint32_t, size_t *);
/* While a stream is being captured, a call may only add its operation to a graph. */
static _Atomic int open_captures;

static void add_activity(const struct activity *activity) {
    bool is_kernel = activity->kind == CONCURRENT_KERNEL, is_back = activity->copy_kind == DEVICE_TO_HOST;
    bool is_transfer = activity->kind == MEMCPY && (is_back || activity->copy_kind == HOST_TO_DEVICE);
    if (!is_kernel && !is_transfer) return;
    uint32_t id = is_kernel ? activity->kernel_id : activity->copy_id;
    const struct pending *call = &pending[id % MOST_PENDING];
    if (call->id > id) set_flag(FLAG_DEVICE_RECORDS_LOST);
    struct record *record = call->id != id ? NULL : is_kernel ? call->device : call->transfers[is_back];
    if (!record || record->kind != (is_kernel ? KIND_DEVICE : KIND_TRANSFERS)) return;
    if (!call->is_counted && is_kernel) record->device.launches++;
    if (!call->is_counted && is_transfer) count_transfer(record, activity->bytes);
    /* Work that the program did not wait for may have no end. */
    if (!activity->start || activity->end < activity->start) return;
    int64_t time = (int64_t)((double)(activity->end - activity->start) * 1e-9 * header->ticks_per_second);
    if (is_kernel) ADD(record->device.kernel_time, time), ADD(record->device.timed_launches, 1);
    else ADD(record->transfers.time, time), ADD(record->transfers.timed, 1);
}

static void check_for_dropped_records(void *context, uint32_t stream) {
    size_t dropped = 0;
    if (count_dropped(context, stream, &dropped) == 0 && dropped) set_flag(FLAG_DEVICE_RECORDS_LOST);
}

static void lend_buffer(void **buffer, size_t *size, size_t *most_records) {
    *buffer = allocate(NULL, BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, void *buffer, size_t size, size_t used) {
    (void)size;
    check_for_dropped_records(context, stream);
    pthread_mutex_lock(&lock);
    for (struct activity *activity = NULL; next_activity(buffer, used, &activity) == 0;) add_activity(activity);
    pthread_mutex_unlock(&lock);
    release(NULL, buffer, BUFFER_BYTES);
}

static void flush_at_exit(void) {
    enum { FORCED = 1 };
    if (getpid() != owner) return;
    flush(FORCED);
    check_for_dropped_records(NULL, 0);
}

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

enum operation { NO_OPERATION, LAUNCH, UPLOAD, DOWNLOAD, OTHER_COPY, GRAPH };

static enum operation operation_of(const char *function) {
    if (starts_with(function, "cuLaunchKernel")) return LAUNCH;
    if (starts_with(function, "cuLaunchCooperativeKernel")) return LAUNCH;
    if (starts_with(function, "cuMemcpyHtoD")) return UPLOAD;
    if (starts_with(function, "cuMemcpyDtoH")) return DOWNLOAD;
    if (starts_with(function, "cuMemcpy")) return OTHER_COPY;
    return starts_with(function, "cuGraphLaunch") ? GRAPH : NO_OPERATION;
}

static void count_copy(struct record *record, const void *host_address, size_t bytes) {
    if (!record || !bytes) return;
    count_transfer(record, bytes);
    if (!runtime_tells_of_transfers) count_if_repeated(record, host_address, bytes);
}

static void note_call(const struct call *call, enum operation operation) {
    struct record *device = record_of_cause(KIND_DEVICE, 0);
    if (!device) return;
    bool is_known = operation != OTHER_COPY && operation != GRAPH && !open_captures;
    struct pending entry = {call->id, is_known, device, {NULL, NULL}};
    for (uint32_t way = 0; operation != LAUNCH && way < 2; way++)
        entry.transfers[way] = record_of_cause(KIND_TRANSFERS, way);
    pthread_mutex_lock(&lock);
    device->device.is_watched = true;
    if (is_known && operation == LAUNCH) device->device.launches++;
    if (is_known && operation == UPLOAD)
        count_copy(entry.transfers[TO_DEVICE], call->copy->from, call->copy->bytes);
    if (is_known && operation == DOWNLOAD)
        count_copy(entry.transfers[FROM_DEVICE], call->copy->to, call->copy->bytes);
    pending[call->id % MOST_PENDING] = entry;
    pthread_mutex_unlock(&lock);
}

static void on_call(void *unused, int domain, uint32_t number, const struct call *call) {
    static _Atomic int64_t flushed;
    (void)unused, (void)domain, (void)number;
    const char *name = call->function;
    if (call->site == ON_ENTRY && starts_with(name, "cuStreamBeginCapture")) open_captures++;
    if (call->site != ON_ENTRY && starts_with(name, "cuStreamEndCapture") && open_captures) open_captures--;
    enum operation operation = operation_of(name);
    if (operation == NO_OPERATION && !strstr(name, "Synchronize")) return;
    AS_GUEST;
    if (call->site == ON_ENTRY) {
        if (operation != NO_OPERATION) note_call(call, operation);
    } else if (nanoseconds() - flushed > FLUSH_NANOSECONDS) {
        /* The runtime has started by now, so this handler runs before the one that shuts its devices down. */
        if (!atomic_exchange(&flushed, nanoseconds())) atexit(flush_at_exit);
        if (!open_captures) flush(0);
    }
}

/* The program's next dlerror() must not tell of our failure. */
static void *open_library(const char *name) {
    void *library = dlopen(name, RTLD_NOW);
    if (!library) dlerror();
    return library;
}

static void *open_cupti(void) {
    /* Until CUDA 12, each minor release had a name of its own. */
    static const char *const usual[] = {
        "libcupti.so",      "libcupti.so.13",   "libcupti.so.12",   "libcupti.so.11.8",
        "libcupti.so.11.7", "libcupti.so.11.6", "libcupti.so.11.5", "libcupti.so.11.4",
        "libcupti.so.11.3", "libcupti.so.11.2", "libcupti.so.11.1", "libcupti.so.11.0",
    };
    const char *named = getenv("ACCVIEW_CUPTI");
    if (named) return *named ? open_library(named) : NULL;
    if (access("/dev/nvidiactl", F_OK) != 0) return NULL;
    void *library = NULL;
    for (size_t at = 0; !library && at < sizeof usual / sizeof *usual; at++) library = open_library(usual[at]);
    return library;
}

/* CUPTI serves one tool, so this fails under Nsight or TAU. */
void watch_cuda(void) {
    typedef void function(void);
    int (*subscribe)(void **, function *, void *), (*enable_calls)(uint32_t, void *, int);
    int (*set_buffers)(function *, function *), (*enable_activity)(int);
    void *library = open_cupti(), *subscriber;
#define FIND(pointer, name) (*(void **)&pointer = dlsym(library, name))
    owner = getpid();
    watches_cuda = library && FIND(subscribe, "cuptiSubscribe") && FIND(enable_calls, "cuptiEnableDomain") &&
                   FIND(set_buffers, "cuptiActivityRegisterCallbacks") && FIND(flush, "cuptiActivityFlushAll") &&
                   FIND(enable_activity, "cuptiActivityEnable") && FIND(next_activity, "cuptiActivityGetNextRecord") &&
                   FIND(count_dropped, "cuptiActivityGetNumDroppedRecords") &&
                   (pending = accinst_allocate_zeroed(NULL, MOST_PENDING * sizeof *pending)) &&
                   subscribe(&subscriber, (function *)on_call, NULL) == 0 &&
                   set_buffers((function *)lend_buffer, (function *)take_buffer) == 0 && enable_activity(MEMCPY) == 0 &&
                   enable_activity(CONCURRENT_KERNEL) == 0 && enable_calls(1, subscriber, DRIVER_API) == 0;
    if (library && !watches_cuda) dlerror();
}
