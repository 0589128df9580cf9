/* The blocks that no thread's pool holds, and the mappings that they are cut from. */
#define _GNU_SOURCE
#include "memory.h"

#include <string.h>
#include <sys/mman.h>

/* Above the small sizes, each is twice the last. A block that is larger than all has a mapping of its own. */
enum { DOUBLED_SIZES = 5, LARGEST_BLOCK = LARGEST_SMALL_BLOCK << DOUBLED_SIZES };
enum { FIRST_MAPPING = 2 * LARGEST_BLOCK, LARGEST_MAPPING = 4 << 20, BLOCKS_IN_BATCH = MOST_SPARE_BLOCKS / 2 };

/* Unlike a mapping, this goes away when a plugin with timers is closed. */
static _Alignas(CACHE_LINE) char first_blocks[LARGEST_BLOCK];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared {
    struct spares by_size[SMALL_SIZES + DOUBLED_SIZES];
    /* What is left of the last mapping. */
    char *uncut;
    size_t uncut_size, mapping_size;
} shared = {.uncut = first_blocks, .uncut_size = sizeof first_blocks};

/* Another thread may have been changing the lists when the process forked. */
static void start_afresh(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    shared = (struct shared){0};
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, start_afresh); }

static void take_lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
}

static size_t size_number(size_t size) {
    if (size <= LARGEST_SMALL_BLOCK) return (size - 1) / CACHE_LINE;
    size_t number = SMALL_SIZES;
    for (size_t fitting = 2 * LARGEST_SMALL_BLOCK; fitting < size; fitting *= 2) number++;
    return number;
}

static size_t block_size(size_t number) {
    return number < SMALL_SIZES ? (number + 1) * CACHE_LINE : (size_t)LARGEST_SMALL_BLOCK << (number - SMALL_SIZES + 1);
}

static void *map(size_t size) {
    AS_GUEST;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return NULL;
    /* Only very many tasks need this much. Huge pages halve what each of them costs. */
    if (size >= LARGEST_MAPPING) madvise(mapping, size, MADV_HUGEPAGE);
    return mapping;
}

/* Adds a new block to the shared ones of a size, if there is memory for it. */
static void cut_block(size_t number) {
    size_t size = block_size(number);
    if (shared.uncut_size < size) {
        size_t next_size = shared.mapping_size ? 2 * shared.mapping_size : FIRST_MAPPING;
        if (next_size <= LARGEST_MAPPING) shared.mapping_size = next_size;
        shared.uncut = map(shared.mapping_size);
        shared.uncut_size = shared.uncut ? shared.mapping_size : 0;
    }
    if (!shared.uncut) return;
    add_spare(&shared.by_size[number], (struct free_block *)shared.uncut, size);
    shared.uncut += size;
    shared.uncut_size -= size;
}

static void move_spares(struct spares *to, struct spares *from, size_t number, size_t most) {
    for (size_t moved = 0; moved < most && from->first; moved++)
        add_spare(to, take_spare(from, sizeof(struct free_block)), block_size(number));
}

void *accinst_allocate_slowly(struct pool *pool, size_t size) {
    if (size > LARGEST_BLOCK) return map(size);
    size_t number = size_number(size);
    struct spares *common = &shared.by_size[number], *own = spares_for(pool, size);
    take_lock();
    if (!common->first) cut_block(number);
    void *block = common->first ? take_spare(common, size) : NULL;
    if (own) move_spares(own, common, number, BLOCKS_IN_BATCH);
    pthread_mutex_unlock(&lock);
    return block;
}

void accinst_release_slowly(struct pool *pool, void *block, size_t size) {
    if (size > LARGEST_BLOCK) {
        AS_GUEST;
        munmap(block, size);
        return;
    }
    size_t number = size_number(size);
    struct spares *own = spares_for(pool, size);
    take_lock();
    if (own) move_spares(&shared.by_size[number], own, number, BLOCKS_IN_BATCH);
    add_spare(&shared.by_size[number], block, size);
    pthread_mutex_unlock(&lock);
}

void accinst_empty_pool(struct pool *pool) {
    take_lock();
    for (size_t number = 0; number < SMALL_SIZES; number++)
        move_spares(&shared.by_size[number], &pool->by_size[number], number, MOST_SPARE_BLOCKS);
    pthread_mutex_unlock(&lock);
}

void *accinst_allocate_zeroed(struct pool *pool, size_t size) {
    void *block = allocate(pool, size);
    /* A mapping is zeroed already. */
    return block && size <= LARGEST_BLOCK ? memset(block, 0, size) : block;
}

void *accinst_enlarge(struct pool *pool, void *block, size_t old_size, size_t size) {
    void *larger = allocate(pool, size);
    if (larger && block) {
        memcpy(larger, block, old_size);
        release(pool, block, old_size);
    }
    return larger;
}
