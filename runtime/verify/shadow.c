/* Keeps the cells, and changes ranges of them. */
#define _GNU_SOURCE
#include <sys/mman.h>
#include <unistd.h>

#include "verify.h"

struct chunk *chunks[CHUNKS];

void *reserve(size_t size) {
    static const char message[] = "accview: error: there is no memory left to verify this run; use a smaller "
                                  "input, or raise `ulimit -v`\n";
    AS_GUEST;
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? 2 : 1);
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

static struct chunk *made_chunk(uintptr_t address) {
    if (LIKELY(chunk_of(address))) return chunk_of(address);
    WITH_LOCK;
    if (!chunk_of(address)) STORE(chunks[(address >> CHUNK_BITS) % CHUNKS], reserve(sizeof(struct chunk)));
    return chunk_of(address);
}

static cell *byte_cell(struct chunk *chunk, uintptr_t address) {
    cell *word = word_cell(chunk, address);
    if (__atomic_load_n(word, __ATOMIC_ACQUIRE) != SPLIT) {
        WITH_LOCK;
        if (!chunk->bytes) chunk->bytes = reserve(CHUNK * sizeof(cell));
        for (size_t byte = 0; byte < WORD && *word != SPLIT; byte++)
            chunk->bytes[address % CHUNK / WORD * WORD + byte] = *word;
        block_of(chunk, address)->has_split_cells = true;
        __atomic_store_n(word, SPLIT, __ATOMIC_RELEASE);
    }
    return &chunk->bytes[address % CHUNK];
}

void set_cell(uintptr_t address, size_t size, cell value) {
    struct chunk *chunk = made_chunk(address);
    block_of(chunk, address)->is_tracked = true;
    if (size == WORD && LOAD(*word_cell(chunk, address)) != SPLIT) STORE(*word_cell(chunk, address), value);
    else
        for (size_t byte = 0; byte < size; byte++)
            if (cell_at(address + byte) != value) STORE(*byte_cell(chunk, address + byte), value);
}

void replace_in_block(uintptr_t address, cell old, cell value) {
    struct chunk *chunk = chunk_of(address);
    cell *cells = word_cell(chunk, address / BLOCK * BLOCK);
    for (size_t index = 0; index < CELLS_IN_BLOCK; index++)
        if (LOAD(cells[index]) == old) STORE(cells[index], value);
    if (cell_at(address) == old) set_cell(address, 1, value);
}

struct changing {
    change_of_state *change;
    void *context;
    /* The last answer, which neighbours mostly share. `old` starts as SPLIT, which is no state. */
    cell old, value;
    cell all_bits;
};

static cell changed(struct changing *changing, cell old) {
    if (old != changing->old) {
        changing->old = old;
        changing->value = cell_for(changing->change(states[old], changing->context));
    }
    changing->all_bits |= changing->value;
    return changing->value;
}

static void change_bytes(struct chunk *chunk, uintptr_t start, uintptr_t end, struct changing *changing) {
    for (uintptr_t address = start; address < end; address++)
        set_cell(address, 1, changed(changing, cell_at(address)));
    uintptr_t word = start / WORD * WORD;
    bool are_alike = true;
    for (size_t byte = 1; byte < WORD; byte++) are_alike &= cell_at(word + byte) == cell_at(word);
    if (are_alike) STORE(*word_cell(chunk, word), cell_at(word));
}

static bool are_all(const cell *cells, cell value) {
    cell differences = 0;
    for (size_t index = 0; index < CELLS_IN_BLOCK; index++) differences |= cells[index] ^ value;
    return !differences;
}

static void change_in_block(uintptr_t start, uintptr_t end, struct changing *changing) {
    struct chunk *chunk = made_chunk(start);
    struct block *block = block_of(chunk, start);
    cell *cells = word_cell(chunk, start);
    bool was_tracked = block->is_tracked;
    if (was_tracked) saw_all_writes(start, HOST), saw_all_writes(start, DEVICE);
    block->is_tracked = true;
    changing->all_bits = 0;
    bool is_uniform = end - start == BLOCK && cells[0] != SPLIT && are_all(cells, cells[0]);
    if (is_uniform) {
        cell value = changed(changing, cells[0]);
        for (size_t index = 0; index < CELLS_IN_BLOCK; index++) cells[index] = value;
        block->is_tracked = value != 0;
        block->has_split_cells = false;
    }
    for (uintptr_t address = start, next; address < end && !is_uniform; address = next) {
        next = smaller((address / WORD + 1) * WORD, end);
        cell *word = word_cell(chunk, address);
        if (next - address == WORD && *word != SPLIT) *word = changed(changing, *word);
        else change_bytes(chunk, address, next, changing);
    }
    for (enum side side = HOST; side <= DEVICE; side++)
        if (block->sums[side] || changing->all_bits & bad_on(side)) sum_again(start, side);
}

static uintptr_t end_of_block(uintptr_t address) { return (address / BLOCK + 1) * BLOCK; }

void change_cells(uintptr_t start, size_t size, change_of_state *change, void *context) {
    struct changing changing = {change, context, SPLIT, 0, 0};
    for (uintptr_t address = start; address < start + size; address = end_of_block(address))
        change_in_block(address, smaller(end_of_block(address), start + size), &changing);
}

/* The first address from `address` on that lies in a tracked block, or else `end` or more. */
static uintptr_t next_tracked(uintptr_t address, uintptr_t end) {
    while (address < end) {
        struct chunk *chunk = chunk_of(address);
        if (chunk && block_of(chunk, address)->is_tracked) break;
        address = chunk ? end_of_block(address) : (address / CHUNK + 1) * CHUNK;
    }
    return address;
}

void change_tracked_cells(uintptr_t start, size_t size, change_of_state *change, void *context) {
    struct changing changing = {change, context, SPLIT, 0, 0};
    uintptr_t end = start + size;
    for (uintptr_t address = next_tracked(start, end); address < end;
         address = next_tracked(end_of_block(address), end))
        change_in_block(address, smaller(end_of_block(address), end), &changing);
}

bool is_any_tracked(uintptr_t start, size_t size) {
    uintptr_t end = start + size;
    for (uintptr_t address = next_tracked(start, end); address < end;
         address = next_tracked(address + WORD, end))
        if (LOAD(*word_cell(chunk_of(address), address))) return true;
    return false;
}
