/* The reads and writes that the C library and gfortran's make for the program. The link sends the program's
 * own calls of the C library to the functions that start with `__wrap_`; driver/src/wrapper/verifying.rs
 * lists them. */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "verify.h"

static struct range at(const void *data, ptrdiff_t size) {
    return (struct range){(uintptr_t)data, size < 0 ? 0 : size};
}

EXPORT void *__wrap_memcpy(void *to, const void *from, size_t size) {
    read_range(at(from, size), CALLER);
    write_range(at(to, size), from, 1, CALLER);
    return memcpy(to, from, size);
}

EXPORT void *__wrap_memmove(void *to, const void *from, size_t size) {
    read_range(at(from, size), CALLER);
    write_range(at(to, size), from, 1, CALLER);
    return memmove(to, from, size);
}

EXPORT void *__wrap_memset(void *to, int value, size_t size) {
    write_range(at(to, size), &(unsigned char){value}, 0, CALLER);
    return memset(to, value, size);
}

EXPORT size_t __wrap_fwrite(const void *data, size_t size, size_t count, FILE *file) {
    read_range(at(data, size * count), CALLER);
    return fwrite(data, size, count, file);
}

EXPORT ssize_t __wrap_write(int file, const void *data, size_t size) {
    read_range(at(data, size), CALLER);
    return write(file, data, size);
}

/* This is C++'s `std::ostream::write`. */
EXPORT void *__wrap__ZNSo5writeEPKcl(void *stream, const char *data, long size) {
    FIND_NEXT(void *, _ZNSo5writeEPKcl, void *, const char *, long);
    read_range(at(data, size), CALLER);
    return real(stream, data, size);
}

/* How much these write is known only afterwards. */
EXPORT size_t __wrap_fread(void *data, size_t size, size_t count, FILE *file) {
    count = fread(data, size, count, file);
    write_range(at(data, size * count), NULL, 0, CALLER);
    return count;
}

EXPORT ssize_t __wrap_read(int file, void *data, size_t size) {
    ssize_t count = read(file, data, size);
    write_range(at(data, count), NULL, 0, CALLER);
    return count;
}

static size_t extent_of(const struct descriptor *array, int dimension) {
    ptrdiff_t extent = array->dimensions[dimension].upper - array->dimensions[dimension].lower + 1;
    return extent < 0 ? 0 : extent;
}

struct range range_of_array(const struct descriptor *array) {
    size_t count = 1;
    bool has_gaps = array->rank && array->span && (size_t)array->span != array->element_size;
    for (int dimension = 0; dimension < array->rank; dimension++) {
        has_gaps |= extent_of(array, dimension) > 1 && (size_t)array->dimensions[dimension].stride != count;
        count *= extent_of(array, dimension);
    }
    return at(array->data, has_gaps ? 0 : count * array->element_size);
}

static void access_part(const struct descriptor *array, char *data, int rank, bool is_write,
                        const void *code) {
    struct range range =
        rank == array->rank ? range_of_array(array) : at(data, rank ? 0 : array->element_size);
    if (range.size && is_write) write_range(range, NULL, 0, code);
    else if (range.size) read_range(range, code);
    else
        for (size_t index = 0; rank && index < extent_of(array, rank - 1); index++) {
            ptrdiff_t step = array->dimensions[rank - 1].stride *
                             (array->span ? array->span : (ptrdiff_t)array->element_size);
            access_part(array, data + (ptrdiff_t)index * step, rank - 1, is_write, code);
        }
}

/* gfortran's functions for output end in `_write`. Each calls its partner for input, which writes nothing
 * then. */
#define TRANSFERS(name, parameters, arguments, note_input, note_output) \
    EXPORT void name parameters {                                       \
        FIND_REAL(name);                                                \
        if (!self.is_in_output) note_input;                             \
        real arguments;                                                 \
    }                                                                   \
    EXPORT void name##_write parameters {                               \
        FIND_REAL(name##_write);                                        \
        note_output;                                                    \
        self.is_in_output = true;                                       \
        real arguments;                                                 \
        self.is_in_output = false;                                      \
    }

static void access_array(const struct descriptor *array, bool is_write, const void *code) {
    if (array->data) access_part(array, array->data, array->rank, is_write, code);
}

TRANSFERS(_gfortran_transfer_array, (void *unit, struct descriptor *array, int kind, size_t length),
          (unit, array, kind, length), access_array(array, true, CALLER), access_array(array, false, CALLER))

/* A real of kind 10 fills 16 bytes, of which the first 8 tell enough. */
#define SCALAR_TRANSFERS(name, parts)                                       \
    TRANSFERS(name, (void *unit, void *data, int kind), (unit, data, kind), \
              write_range(at(data, parts * kind), NULL, 0, CALLER),         \
              read_range(at(data, kind == 10 ? 8 : parts * kind), CALLER))
SCALAR_TRANSFERS(_gfortran_transfer_integer, 1)
SCALAR_TRANSFERS(_gfortran_transfer_logical, 1)
SCALAR_TRANSFERS(_gfortran_transfer_real, 1)
SCALAR_TRANSFERS(_gfortran_transfer_complex, 2)

#define RANDOM_NUMBERS(name)                     \
    EXPORT void name(struct descriptor *array) { \
        FIND_REAL(name);                         \
        access_array(array, true, CALLER);       \
        real(array);                             \
    }
RANDOM_NUMBERS(_gfortran_arandom_r4)
RANDOM_NUMBERS(_gfortran_arandom_r8)
