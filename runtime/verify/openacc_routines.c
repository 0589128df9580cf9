/* OpenACC's runtime routines. libgomp has each of Fortran's three times: for a length of 32 bits, for one of
 * 64, and for an array. All of their arguments come by reference. */
#include <stdlib.h>

#include "verify.h"

static const struct clause COPYIN = {.copies = {[DEVICE] = true}}, CREATE = {0},
                           COPYOUT = {.copies = {[HOST] = true}};
static const struct clause FINAL_COPYOUT = {.copies = {[HOST] = true}, .is_final = true},
                           FINAL_DELETE = {.is_final = true};
static const struct clause TO_DEVICE = {.copies = {[DEVICE] = true}, .must_be_present = true};
static const struct clause TO_HOST = {.copies = {[HOST] = true}, .must_be_present = true};

static void *call(const char *name, const void *code, enum action action, struct clause clause,
                  struct range range, int queue) {
    clause.range = range;
    if (!self.launch) do_routine(reach(code, ROUTINE, name), action, clause, queue);
    return (void *)range.start;
}

#define BYTES(size) \
    (struct range) { (uintptr_t)data, size }

#define FORMS(name, text, action, clause)                                       \
    EXPORT void *name(void *data, size_t size) {                                \
        return call(text, CALLER, action, clause, BYTES(size), SYNCHRONOUS);    \
    }                                                                           \
    EXPORT void name##_32_h_(void *data, int32_t *size) {                       \
        call(text, CALLER, action, clause, BYTES(*size), SYNCHRONOUS);          \
    }                                                                           \
    EXPORT void name##_64_h_(void *data, int64_t *size) {                       \
        call(text, CALLER, action, clause, BYTES(*size), SYNCHRONOUS);          \
    }                                                                           \
    EXPORT void name##_array_h_(struct descriptor *array) {                     \
        call(text, CALLER, action, clause, range_of_array(array), SYNCHRONOUS); \
    }

#define ASYNC_FORMS(name, text, action, clause)                            \
    EXPORT void name(void *data, size_t size, int queue) {                 \
        call(text, CALLER, action, clause, BYTES(size), queue);            \
    }                                                                      \
    EXPORT void name##_32_h_(void *data, int32_t *size, int *queue) {      \
        call(text, CALLER, action, clause, BYTES(*size), *queue);          \
    }                                                                      \
    EXPORT void name##_64_h_(void *data, int64_t *size, int *queue) {      \
        call(text, CALLER, action, clause, BYTES(*size), *queue);          \
    }                                                                      \
    EXPORT void name##_array_h_(struct descriptor *array, int *queue) {    \
        call(text, CALLER, action, clause, range_of_array(array), *queue); \
    }

#define DATA_ROUTINE(name, action, clause) \
    FORMS(name, #name, action, clause)     \
    ASYNC_FORMS(name##_async, #name "_async", action, clause)

DATA_ROUTINE(acc_copyin, ENTER, COPYIN)
DATA_ROUTINE(acc_create, ENTER, CREATE)
DATA_ROUTINE(acc_copyout, EXIT, COPYOUT)
DATA_ROUTINE(acc_delete, EXIT, CREATE)
DATA_ROUTINE(acc_copyout_finalize, EXIT, FINAL_COPYOUT)
DATA_ROUTINE(acc_delete_finalize, EXIT, FINAL_DELETE)
DATA_ROUTINE(acc_update_device, UPDATE, TO_DEVICE)
DATA_ROUTINE(acc_update_self, UPDATE, TO_HOST)
FORMS(acc_present_or_copyin, "acc_copyin", ENTER, COPYIN)
FORMS(acc_pcopyin, "acc_copyin", ENTER, COPYIN)
FORMS(acc_present_or_create, "acc_create", ENTER, CREATE)
FORMS(acc_pcreate, "acc_create", ENTER, CREATE)

EXPORT int acc_is_present(void *data, size_t size) { return is_present(BYTES(size)); }
EXPORT int acc_is_present_32_h_(void *data, int32_t *size) { return is_present(BYTES(*size)); }
EXPORT int acc_is_present_64_h_(void *data, int64_t *size) { return is_present(BYTES(*size)); }
EXPORT int acc_is_present_array_h_(struct descriptor *array) { return is_present(range_of_array(array)); }

EXPORT void *acc_malloc(size_t size) { return allocate_on_device(size, CALLER, "acc_malloc"); }
EXPORT void acc_free(void *data) { free(data); }
EXPORT void *acc_deviceptr(void *data) { return device_address_of(data); }
EXPORT void *acc_hostptr(void *data) { return is_present(BYTES(1)) ? data : NULL; }

EXPORT void acc_map_data(void *data, void *device_address, size_t size) {
    map_onto_device_memory(BYTES(size), device_address, reach(CALLER, ROUTINE, "acc_map_data"));
}

EXPORT void acc_unmap_data(void *data) { unmap_from_device_memory((uintptr_t)data); }

/* The asynchronous forms have a fourth argument. Their copies are taken as finished at once. */
#define COPY(name, to_side, from_side)                                                   \
    EXPORT void name(void *to, void *from, size_t size) {                                \
        copy_between(to, to_side, from, from_side, size, reach(CALLER, ROUTINE, #name)); \
    }
COPY(acc_memcpy_to_device, DEVICE, HOST)
COPY(acc_memcpy_to_device_async, DEVICE, HOST)
COPY(acc_memcpy_from_device, HOST, DEVICE)
COPY(acc_memcpy_from_device_async, HOST, DEVICE)
COPY(acc_memcpy_device, DEVICE, DEVICE)
COPY(acc_memcpy_device_async, DEVICE, DEVICE)

EXPORT void acc_attach(void **data) {
    WITH_LOCK;
    finish_writes();
    mark_attached(BYTES(sizeof *data));
}

EXPORT void acc_attach_async(void **data) { acc_attach(data); }

/* A pointer counts as attached until its structure leaves the device. */
EXPORT void acc_detach(void) {}
EXPORT void acc_detach_async(void) {}
EXPORT void acc_detach_finalize(void) {}
EXPORT void acc_detach_finalize_async(void) {}

/* Work is done at once, so a test finds it finished, and the program may rely on that. */
EXPORT int acc_async_test(int queue) { return wait_for(queue, SYNCHRONOUS), true; }
EXPORT int acc_async_test_all(void) { return wait_for_all(SYNCHRONOUS), true; }
EXPORT void acc_wait(int queue) { wait_for(queue, SYNCHRONOUS); }
EXPORT void acc_async_wait(int queue) { wait_for(queue, SYNCHRONOUS); }
EXPORT void acc_wait_async(int queue, int waiter) { wait_for(queue, waiter); }
EXPORT void acc_wait_all(void) { wait_for_all(SYNCHRONOUS); }
EXPORT void acc_async_wait_all(void) { wait_for_all(SYNCHRONOUS); }
EXPORT void acc_wait_all_async(int waiter) { wait_for_all(waiter); }
EXPORT int acc_async_test_h_(int *queue) { return wait_for(*queue, SYNCHRONOUS), true; }
EXPORT int acc_async_test_all_h_(void) { return wait_for_all(SYNCHRONOUS), true; }
EXPORT void acc_wait_h_(int *queue) { wait_for(*queue, SYNCHRONOUS); }
EXPORT void acc_wait_async_h_(int *queue, int *waiter) { wait_for(*queue, *waiter); }
EXPORT void acc_wait_all_h_(void) { wait_for_all(SYNCHRONOUS); }
EXPORT void acc_wait_all_async_h_(int *waiter) { wait_for_all(*waiter); }
