/* Notices the writes of code that was not rebuilt, by the values that they leave. */
#define _GNU_SOURCE

#include "verify.h"

typedef uint32_t __attribute__((may_alias)) word;

/* The blocks that a side has written to, each as its address plus that side. */
static struct {
    uintptr_t *blocks;
    size_t count, capacity;
} written;

/* It depends on the place, so that sorting changes the sum. */
static uint32_t weight_at(uintptr_t address) { return 2 * (address % BLOCK / WORD) + 1; }

static uint32_t share_of_byte(uintptr_t address) {
    word alone = 0;
    ((unsigned char *)&alone)[address % WORD] = *(const unsigned char *)address;
    return alone * weight_at(address);
}

/* Without AVX2, x86-64 has no quick way to multiply vectors. */
#if defined __x86_64__ && !defined __clang__
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

/* A block with no bad word may be memory that is gone, so it is not read. */
WITH_WIDE_VECTORS static uint32_t sum_of(uintptr_t address, enum side side) {
    uintptr_t start = address / BLOCK * BLOCK;
    struct chunk *chunk = chunk_of(start);
    const cell *cells = word_cell(chunk, start);
    const word *words = (const word *)start;
    cell bad = bad_on(side), any_bits = 0;
    uint32_t sum = 0;
    for (size_t index = 0; index < CELLS_IN_BLOCK; index++) any_bits |= cells[index];
    if (any_bits & bad)
        for (uint32_t index = 0; index < CELLS_IN_BLOCK; index++)
            sum += (words[index] & -(uint32_t)((cells[index] & bad) != 0)) * (2 * index + 1);
    if (block_of(chunk, start)->has_split_cells)
        for (size_t byte = 0; byte < BLOCK; byte++)
            if (cells[byte / WORD] == SPLIT && cell_at(start + byte) & bad)
                sum += share_of_byte(start + byte);
    return sum;
}

void sum_again(uintptr_t address, enum side side) {
    STORE(block_of(chunk_of(address), address)->sums[side], sum_of(address, side));
}

bool saw_all_writes(uintptr_t address, enum side side) {
    struct block *block = block_of(chunk_of(address), address);
    if (LOAD(block->writes[!side]) == DIRTY) return false;
    if (LIKELY(sum_of(address, side) == LOAD(block->sums[side]))) return true;
    uintptr_t start = address / BLOCK * BLOCK;
    size_t step = block->has_split_cells ? 1 : WORD;
    cell old = 0, fresh = 0;
    for (uintptr_t place = start; place < start + BLOCK; place += step) {
        cell found = cell_at(place);
        if (!(found & bad_on(side))) continue;
        if (found != old) old = found, fresh = cell_for(as_fresh(states[found], NULL));
        set_cell(place, step, fresh);
    }
    sum_again(start, HOST), sum_again(start, DEVICE);
    return false;
}

void begin_writes(uintptr_t address, enum side side) {
    struct block *block = block_of(chunk_of(address), address);
    if (LIKELY(LOAD(block->writes[side]) == DIRTY)) return;
    WITH_LOCK;
    if (block->writes[side] == DIRTY) return;
    saw_all_writes(address, !side);
    if (written.count == written.capacity)
        written.blocks = doubled(written.blocks, &written.capacity, sizeof(uintptr_t));
    written.blocks[written.count++] = address / BLOCK * BLOCK + side;
    STORE(block->writes[side], DIRTY);
}

void leave_out_of_sum(uintptr_t address, size_t size, enum side side) {
    uint32_t share = size < WORD ? share_of_byte(address) : 0;
    for (uintptr_t place = address; place + WORD <= address + size; place += WORD)
        share += *(const word *)place * weight_at(place);
    if (share) __atomic_fetch_sub(&block_of(chunk_of(address), address)->sums[side], share, __ATOMIC_RELAXED);
}

void finish_writes(void) {
    settle_last_write();
    WITH_LOCK;
    for (size_t index = 0; index < written.count; index++) {
        uintptr_t address = written.blocks[index];
        enum side side = address % BLOCK;
        STORE(block_of(chunk_of(address), address)->writes[side], CLEAN);
        sum_again(address, !side);
    }
    written.count = 0;
}
