/* OpenMP's routines for devices. Fortran calls the same ones, apart from those that end in an underscore. */
#include <stdlib.h>

#include "openmp.h"

EXPORT int omp_get_num_devices(void) { return 1; }
EXPORT int omp_get_num_devices_(void) { return 1; }
EXPORT int omp_get_initial_device(void) { return INITIAL_DEVICE; }
EXPORT int omp_get_initial_device_(void) { return INITIAL_DEVICE; }
EXPORT int omp_get_device_num(void) { return self.launch ? SIMULATED_DEVICE : INITIAL_DEVICE; }
EXPORT int omp_get_device_num_(void) { return self.launch ? SIMULATED_DEVICE : INITIAL_DEVICE; }

static enum side side_of(int device) { return device == SIMULATED_DEVICE ? DEVICE : HOST; }

EXPORT void *omp_target_alloc(size_t size, int device) {
    return side_of(device) == DEVICE ? allocate_on_device(size, CALLER, "omp_target_alloc") : malloc(size);
}

EXPORT void omp_target_free(void *data, int device) {
    (void)device;
    free(data);
}

EXPORT int omp_target_is_present(const void *data, int device) {
    return !data || side_of(device) == HOST || is_present((struct range){(uintptr_t)data, 1});
}

EXPORT int omp_target_is_accessible(const void *data, size_t size, int device) {
    (void)data, (void)size;
    return side_of(device) == HOST;
}

EXPORT void *omp_get_mapped_ptr(const void *data, int device) {
    return side_of(device) == HOST ? (void *)data : device_address_of(data);
}

EXPORT int omp_target_associate_ptr(const void *data, const char *device_address, size_t size, size_t offset,
                                    int device) {
    if (side_of(device) == HOST) return EINVAL;
    struct site *site = reach(CALLER, ROUTINE, "omp_target_associate_ptr");
    map_onto_device_memory((struct range){(uintptr_t)data, size}, device_address + offset, site);
    return 0;
}

EXPORT int omp_target_disassociate_ptr(const void *data, int device) {
    if (side_of(device) == HOST) return EINVAL;
    unmap_from_device_memory((uintptr_t)data);
    return 0;
}

/* The asynchronous forms have a list of dependences at their end. They wait for all earlier tasks instead. */
static void wait_for_tasks(void) {
    FIND_NEXT(void, GOMP_taskwait, void);
    real();
    finish_tasks();
}

#define COPY(name, before)                                                                               \
    EXPORT int name(char *to, const char *from, size_t size, size_t to_offset, size_t from_offset,       \
                    int to_device, int from_device) {                                                    \
        before;                                                                                          \
        copy_between(to + to_offset, side_of(to_device), from + from_offset, side_of(from_device), size, \
                     reach(CALLER, ROUTINE, #name));                                                     \
        return 0;                                                                                        \
    }
COPY(omp_target_memcpy, (void)0)
COPY(omp_target_memcpy_async, wait_for_tasks())

struct box {
    char *data;
    const size_t *offsets, *dimensions;
    enum side side;
};

static size_t stride_of(const struct box *box, int rank, size_t element_size) {
    for (int dimension = 1; dimension < rank; dimension++) element_size *= box->dimensions[dimension];
    return element_size;
}

static struct box slice_of(const struct box *box, size_t index, int rank, size_t element_size) {
    char *data = box->data + (box->offsets[0] + index) * stride_of(box, rank, element_size);
    return (struct box){data, box->offsets + 1, box->dimensions + 1, box->side};
}

static void copy_box(struct box to, struct box from, size_t element_size, int rank, const size_t *volume,
                     struct site *site) {
    for (size_t index = 0; index < (rank == 1 ? 1 : volume[0]); index++) {
        struct box target = slice_of(&to, index, rank, element_size),
                   source = slice_of(&from, index, rank, element_size);
        if (rank == 1)
            copy_between(target.data, to.side, source.data, from.side, volume[0] * element_size, site);
        else copy_box(target, source, element_size, rank - 1, volume + 1, site);
    }
}

/* Called with no addresses, it tells how many dimensions it can copy. */
#define COPY_BOX(name, before)                                                                          \
    EXPORT int name(char *to, char *from, size_t element_size, int rank, const size_t *volume,          \
                    const size_t *to_offsets, const size_t *from_offsets, const size_t *to_dimensions,  \
                    const size_t *from_dimensions, int to_device, int from_device) {                    \
        if (!to && !from) return INT32_MAX;                                                             \
        before;                                                                                         \
        copy_box((struct box){to, to_offsets, to_dimensions, side_of(to_device)},                       \
                 (struct box){from, from_offsets, from_dimensions, side_of(from_device)}, element_size, \
                 rank, volume, reach(CALLER, ROUTINE, #name));                                          \
        return 0;                                                                                       \
    }
COPY_BOX(omp_target_memcpy_rect, (void)0)
COPY_BOX(omp_target_memcpy_rect_async, wait_for_tasks())
