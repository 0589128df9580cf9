/* Stands in for a vendor's runtime, which tells the collector of its work through the OpenACC profiling
 * interface or through OMPT as OpenMP 6.0 has it. A program calls the `mock_` functions. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

typedef void function(void);
void acc_register_library(void (*add)(int, function *, int), void *, void *) __attribute__((weak));
void *ompt_start_tool(unsigned version, const char *runtime) __attribute__((weak));

static function *acc_callbacks[64], *ompt_callbacks[64];

static void add_acc(int event, function *callback, int mode) { (void)mode, acc_callbacks[event] = callback; }
static int add_ompt(int event, function *callback) { return ompt_callbacks[event] = callback, 5; }

static function *look_up(const char *name) {
    return strcmp(name, "ompt_set_callback") == 0 ? (function *)add_ompt : NULL;
}

static void tell_acc(int event, ssize_t async, const void *host_address, size_t bytes) {
    enum { NVIDIA = 4 };
    struct {
        int event, valid_bytes, version, device_type, device_number, thread;
        ssize_t async;
    } info = {.event = event, .device_type = NVIDIA, .async = async};
    uintptr_t data[6] = {[4] = bytes, [5] = (uintptr_t)host_address};
    ((void (*)(void *, void *, void *))acc_callbacks[event])(&info, data, NULL);
}

void mock_start_openacc(void) { acc_register_library(add_acc, NULL, NULL); }
void mock_compute_construct(int async) { tell_acc(16, async, NULL, 0), tell_acc(18, async, NULL, 0); }
void mock_enqueue_upload(const void *host_address, size_t bytes) { tell_acc(20, -1, host_address, bytes); }

/* It has the devices 0 and 1. */
void mock_start_openmp(void) {
    void (**tool)(function *(*)(const char *)) = ompt_start_tool(202411, "mock");
    tool[0](look_up);
    for (int device = 0; device < 2; device++)
        ((void (*)(int, const char *))ompt_callbacks[12])(device, "gpu");
}

void mock_transfer(int operation, int from_device, int to_device, const void *address, size_t bytes) {
    typedef void callback(int, void *, void *, void *, int, const void *, int, const void *, int, size_t);
    for (int endpoint = 1; endpoint <= 2; endpoint++)
        ((callback *)ompt_callbacks[34])(endpoint, NULL, NULL, NULL, operation, address, from_device, address,
                                         to_device, bytes);
}

/* Three rows of five elements. */
void mock_rectangle(int operation, int from_device, int to_device, size_t element_size) {
    const uint64_t volume[] = {3, 5};
    uintptr_t subvolume[6] = {1, element_size, 2, (uintptr_t)volume};
    mock_transfer(operation, from_device, to_device, subvolume, 0);
}
