/* Stands in front of the allocator, to know how long arrays are, what a kernel allocates for itself, and what
 * is freed while it is mapped. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "verify.h"

/* A block's address picks its place, and a newer block takes that over. Each holds an address and a size, in
 * halves that are stored apart, so the address is checked again after the size is read. */
enum { PLACES = 1 << 16 };
static struct range blocks[PLACES];

static struct range *place_of(uintptr_t start) { return &blocks[start * 0x9e3779b97f4a7c15u >> 48]; }

size_t size_of_block(uintptr_t start) {
    struct range *place = place_of(start);
    if (!start || __atomic_load_n(&place->start, __ATOMIC_ACQUIRE) != start) return 0;
    size_t size = __atomic_load_n(&place->size, __ATOMIC_ACQUIRE);
    return LOAD(place->start) == start ? size : 0;
}

static void *noted(void *block, size_t size) {
    if (!block) return NULL;
    struct range *place = place_of((uintptr_t)block);
    STORE(place->start, 0);
    __atomic_store_n(&place->size, size, __ATOMIC_RELEASE);
    __atomic_store_n(&place->start, (uintptr_t)block, __ATOMIC_RELEASE);
    if (self.launch) change_cells((uintptr_t)block, size, as_lent, &(enum copy){UNCHECKED});
    return block;
}

static void forget(struct range range, const void *code) {
    if (!is_any_tracked(range.start, range.size)) return;
    settle_last_write();
    WITH_LOCK;
    forget_memory(range, code);
}

static void before_free(void *block, const void *code) {
    if (!block) return;
    uintptr_t start = (uintptr_t)block;
    __atomic_compare_exchange_n(&place_of(start)->start, &start, 0, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    forget((struct range){(uintptr_t)block, malloc_usable_size(block)}, code);
}

EXPORT void *malloc(size_t size) {
    FIND_REAL(malloc);
    return noted(real(size), size);
}

EXPORT void *calloc(size_t count, size_t size) {
    FIND_REAL(calloc);
    return noted(real(count, size), count * size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    FIND_REAL(aligned_alloc);
    return noted(real(alignment, size), size);
}

EXPORT void *memalign(size_t alignment, size_t size) {
    FIND_REAL(memalign);
    return noted(real(alignment, size), size);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size) {
    FIND_REAL(posix_memalign);
    int error = real(block, alignment, size);
    if (!error) noted(*block, size);
    return error;
}

EXPORT void *realloc(void *block, size_t size) {
    FIND_REAL(realloc);
    before_free(block, CALLER);
    return noted(real(block, size), size);
}

EXPORT void free(void *block) {
    FIND_REAL(free);
    before_free(block, CALLER);
    real(block);
}

EXPORT int munmap(void *start, size_t size) {
    FIND_REAL(munmap);
    forget((struct range){(uintptr_t)start, size}, CALLER);
    return real(start, size);
}

/* C++'s `delete` would reach `free` from within its library, where no line of the user's could be named. */
#define DELETE(name)                                                     \
    EXPORT void name(void *block, size_t any_size) {                     \
        FIND_REAL(name);                                                 \
        if (size_of_block((uintptr_t)block)) before_free(block, CALLER); \
        real(block, any_size);                                           \
    }
DELETE(_ZdlPv)
DELETE(_ZdlPvm)
DELETE(_ZdaPv)
DELETE(_ZdaPvm)
