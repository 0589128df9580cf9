/* Memory that is not the program's. One block of ours at the top of its heap would keep the heap from shrinking, and a
 * program that pays for page faults at every step would stop doing so just when it is measured.
 *
 * A block starts on a cache line, and is given back with the size that it was asked for. Any thread may give it back.
 * No function here changes errno. */
#ifndef ACCINST_MEMORY_H
#define ACCINST_MEMORY_H

#include "guest.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

#pragma GCC visibility push(hidden)

enum { CACHE_LINE = 64, SMALL_SIZES = 16, LARGEST_SMALL_BLOCK = SMALL_SIZES * CACHE_LINE, MOST_SPARE_BLOCKS = 64 };

struct free_block {
    struct free_block *next;
};

/* One thread's small blocks, by their size in cache lines, which it takes and gives back with no lock. Where a function
 * takes a pool, null stands for a thread that has none. */
struct pool {
    struct spares {
        struct free_block *first;
        size_t count;
    } by_size[SMALL_SIZES];
};

void *accinst_allocate_slowly(struct pool *pool, size_t size);
void accinst_release_slowly(struct pool *pool, void *block, size_t size);
/* Returns null when memory is short, like the next two. */
void *accinst_allocate_zeroed(struct pool *pool, size_t size);
/* `block` may be null. It is left as it is when memory is short. */
void *accinst_enlarge(struct pool *pool, void *block, size_t old_size, size_t size);
/* Hands a pool's blocks on to other threads. */
void accinst_empty_pool(struct pool *pool);

static inline struct spares *spares_for(struct pool *pool, size_t size) {
    return pool && size <= LARGEST_SMALL_BLOCK ? &pool->by_size[(size - 1) / CACHE_LINE] : NULL;
}

static inline void *take_spare(struct spares *spares, size_t size) {
    struct free_block *block = spares->first;
    spares->first = block->next;
    spares->count--;
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
}

static inline void add_spare(struct spares *spares, struct free_block *block, size_t size) {
    ASAN_POISON_MEMORY_REGION(block, size);
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof *block);
    block->next = spares->first;
    spares->first = block;
    spares->count++;
}

/* `size` is not 0. */
static inline void *allocate(struct pool *pool, size_t size) {
    struct spares *spares = spares_for(pool, size);
    return LIKELY(spares && spares->first) ? take_spare(spares, size) : accinst_allocate_slowly(pool, size);
}

/* `block` may be null. */
static inline void release(struct pool *pool, void *block, size_t size) {
    if (!block) return;
    struct spares *spares = spares_for(pool, size);
    if (LIKELY(spares && spares->count < MOST_SPARE_BLOCKS)) add_spare(spares, block, size);
    else accinst_release_slowly(pool, block, size);
}

#pragma GCC visibility pop

#endif
