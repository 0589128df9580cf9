/* Stands in front of the allocator, whichever that is. Every call is passed on as it is. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>

#include "../collector/binding.h"
#include "allocations.h"

#define CALLER __builtin_return_address(0)
/* Declares `real`, the function that `name` would be without us. */
#define FIND_REAL(name)                                 \
    static __typeof__(name) *_Atomic found;             \
    __typeof__(name) *real = GET(found);                \
    if (!LIKELY(real)) *(void **)&real = next_definition(#name), PUT(found, real)

/* Who called `new`, until that has called malloc. */
static THREAD_LOCAL const void *caller_of_new;

/* It is 0 if the allocator cannot tell. */
static int64_t size_of(void *block) {
    static __typeof__(malloc_usable_size) *_Atomic real;
    static _Atomic bool has_looked;
    if (!LIKELY(has_looked)) {
        __typeof__(malloc_usable_size) *found;
        *(void **)&found = accinst_find_symbol_in("malloc_usable_size", next_definition("malloc"));
        real = found;
        has_looked = true;
    }
    return block && GET(real) ? (int64_t)GET(real)(block) : 0;
}

static void *counted(void *block, size_t bytes, const void *caller) {
    const void *true_caller = caller_of_new ? caller_of_new : caller;
    caller_of_new = NULL;
    if (!block) return NULL;
    count_allocation(bytes, true_caller);
    change_heap(size_of(block));
    return block;
}

#define ALLOCATOR(name, parameters, arguments, bytes)    \
    EXPORT void *name parameters {                       \
        FIND_REAL(name);                                 \
        return counted(real arguments, bytes, CALLER);   \
    }
ALLOCATOR(malloc, (size_t size), (size), size)
ALLOCATOR(valloc, (size_t size), (size), size)
ALLOCATOR(calloc, (size_t count, size_t size), (count, size), count * size)
ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)

EXPORT int posix_memalign(void **block, size_t alignment, size_t size) {
    FIND_REAL(posix_memalign);
    int error = real(block, alignment, size);
    if (!error) counted(*block, size, CALLER);
    return error;
}

EXPORT void *realloc(void *old, size_t size) {
    FIND_REAL(realloc);
    int64_t old_size = size_of(old);
    void *block = real(old, size);
    if (block || size == 0) change_heap(-old_size);
    return counted(block, size, CALLER);
}

EXPORT void free(void *block) {
    FIND_REAL(free);
    change_heap(-size_of(block));
    real(block);
}

typedef void *operator_new(size_t size, size_t second, size_t third);

/* A library that was opened privately may have a `new` of its own, and may be closed again. */
static operator_new *real_new(operator_new *_Atomic *lasting, const char *name, const void *caller) {
    operator_new *real = GET(*lasting);
    if (LIKELY(real)) return real;
    AS_GUEST;
    *(void **)&real = definition_for(caller, name);
    if (accinst_surely_was_loaded_at_start(*(void **)&real)) PUT(*lasting, real);
    return real;
}

/* A `new` that calls no malloc, as jemalloc's, has a `delete` that calls no free. So it adds nothing to the peak. */
static void *after_new(void *block, size_t size) {
    if (caller_of_new && block) count_allocation(size, caller_of_new);
    caller_of_new = NULL;
    return block;
}

/* C++'s `new` and `new[]`, each also with an alignment, with `nothrow` and with both. The surplus arguments of the
 * shorter ones are never looked at. An exception passes through. */
#if __SIZEOF_SIZE_T__ == 8
#define NEW(name)                                                 \
    EXPORT void *name(size_t size, size_t second, size_t third) { \
        static operator_new *_Atomic lasting;                     \
        operator_new *real = real_new(&lasting, #name, CALLER);   \
        if (!caller_of_new) caller_of_new = CALLER;               \
        return after_new(real(size, second, third), size);        \
    }
#define BOTH(suffix) NEW(_Znwm##suffix) NEW(_Znam##suffix)
BOTH()
BOTH(RKSt9nothrow_t)
BOTH(St11align_val_t)
BOTH(St11align_val_tRKSt9nothrow_t)
#endif
