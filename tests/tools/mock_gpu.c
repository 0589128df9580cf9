/* Stands in for libcupti and the driver under it, as they behaved on an H100. A program calls the `mock_` functions.
 * Each operation takes a millisecond, and its activity record is delivered only by a flush. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { RECORD_BYTES = 96, MOST_RECORDS = 100 };

static void (*on_call)(void *, int, uint32_t, const void *);
static void (*lend)(void **, size_t *, size_t *), (*take)(void *, uint32_t, void *, size_t, size_t);
static unsigned char records[MOST_RECORDS][RECORD_BYTES];
static size_t record_count, dropped;
static uint32_t last_id;

static void put(size_t offset, uint64_t value, size_t size) { memcpy(&records[record_count][offset], &value, size); }

static void call_driver(const char *name, const void *parameters) {
    uintptr_t data[9] = {0, (uintptr_t)name, (uintptr_t)parameters, [8] = ++last_id};
    on_call(NULL, 1, 0, data);
    data[0] = 1;
    on_call(NULL, 1, 0, data);
}

/* The record of an operation that the next call of the driver asks for. */
static void add_record(int copy_kind, size_t bytes) {
    put(0, copy_kind ? 1 : 10, 4), put(4, (uint64_t)copy_kind, 1), put(8, bytes, 8);
    put(16, 5, 8), put(24, 1000005, 8), put(copy_kind ? 44 : 92, last_id + 1, 4);
    record_count++;
}

static void call(const char *name, const void *parameters, int copy_kind, size_t bytes) {
    add_record(copy_kind, bytes);
    call_driver(name, parameters);
}

/* The same two functions as in graph.cu. */
void capture_graph(void) {
    call_driver("cuStreamBeginCapture_v2", NULL);
    call_driver("cuMemcpyHtoDAsync_v2", (uintptr_t[]){1, 1, 4000});
    call_driver("cuLaunchKernel", NULL);
    call_driver("cuLaunchKernel", NULL);
    call_driver("cuStreamEndCapture", NULL);
}

void launch_graph(void) {
    add_record(1, 4000), add_record(0, 0), add_record(0, 0);
    call_driver("cuGraphLaunch", NULL);
}

void mock_launch_with_no_record(void) {
    dropped++;
    call_driver("cuLaunchKernel", NULL);
}

void mock_launch(void) { call("cuLaunchKernel", NULL, 0, 0); }
void mock_upload(void *host, size_t bytes) { call("cuMemcpyHtoD_v2", (uintptr_t[]){1, (uintptr_t)host, bytes}, 1, bytes); }
void mock_strided_download(size_t bytes) { call("cuMemcpy2D_v2", NULL, 2, bytes); }

int cuptiSubscribe(void **subscriber, __typeof__(on_call) callback) { return (void)subscriber, on_call = callback, 0; }
int cuptiActivityRegisterCallbacks(__typeof__(lend) first, __typeof__(take) second) { return lend = first, take = second, 0; }
int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *count) {
    (void)context, (void)stream;
    *count = dropped;
    dropped = 0;
    return 0;
}
int cuptiEnableDomain(void) { return 0; }
int cuptiActivityEnable(void) { return 0; }

int cuptiActivityGetNextRecord(unsigned char *buffer, size_t used, unsigned char **record) {
    *record = *record ? *record + RECORD_BYTES : buffer;
    return *record >= buffer + used;
}

int cuptiActivityFlushAll(void) {
    void *buffer;
    size_t size, most;
    lend(&buffer, &size, &most);
    memcpy(buffer, records, record_count * RECORD_BYTES);
    take(NULL, 0, buffer, size, record_count * RECORD_BYTES);
    record_count = 0;
    return 0;
}
