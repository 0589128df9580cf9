/* What is known of each byte of the program's memory. No data is ever moved: the program has one copy, and a
 * cell of the shadow says whether the host's and the device's copy would hold that value. */
#ifndef ACCINST_SHADOW_H
#define ACCINST_SHADOW_H

#include "../guest/memory.h"

#pragma GCC visibility push(hidden)

/* hooks.c is linked into the program itself, so what it uses is exported, under a name that is not the
 * program's. */
#define FOR_HOOKS(name) __asm__("accinst_verify_" #name) __attribute__((visibility("default")))

/* Threads change cells with no lock. A lost change only ever hides a finding. */
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

enum side { HOST, DEVICE };

/* What one side's copy holds. Each state from STALE on makes a read of it a finding. */
enum copy {
    FRESH,
    ABSENT,    /* The device has no copy. */
    LEFT,      /* It has none, and the host has not written since it had a fresh one. */
    BORROWED,  /* It has none, but the running kernel may use the host's: a descriptor, or a firstprivate. */
    UNCHECKED, /* A constant, or other memory that kernels may always use. */
    STALE,     /* The other side has written since. */
    UNSET,     /* Nothing has given it a value. */
    OVERWRITTEN, /* A transfer put an older value over the newest. */
    GARBAGE,     /* A transfer brought it from an unset copy. */
    DROPPED,     /* The newest value was on the device when the mapping ended. */
};

struct state {
    uint8_t copy[2];
    /* An asynchronous transfer may be using the host's copy. */
    bool is_in_flight;
    /* It is a pointer whose copy on the device holds a device address. */
    bool is_attached;
    /* These are numbers of code addresses and of uses, and 0 stands for none. */
    uint16_t writer, culprit;
    /* The transfer whose values nothing has read so far, and where it put them. */
    uint16_t unread, unread_side;
};

/* A cell is the number of a state. Its top bits say enough for most accesses, and 0 is memory that no device
 * knows. */
typedef uint16_t cell;
enum {
    HOST_READ_IS_SLOW = 0x8000,
    DEVICE_READ_IS_QUICK = 0x4000,
    BAD_ON_HOST = 0x2000,
    BAD_ON_DEVICE = 0x1000,
    STATES_IN_CLASS = 0x1000,
    /* The four bytes of this cell's word have cells of their own. */
    SPLIT = HOST_READ_IS_SLOW,
};

static inline cell bad_on(enum side side) { return side == HOST ? BAD_ON_HOST : BAD_ON_DEVICE; }

enum { WORD = 4, BLOCK = 512, CELLS_IN_BLOCK = BLOCK / WORD, CHUNK_BITS = 26, ADDRESS_BITS = 48 };
enum { CHUNK = 1 << CHUNK_BITS, CHUNKS = 1 << (ADDRESS_BITS - CHUNK_BITS) };
enum { CLEAN, DIRTY };

/* Libraries that were not rebuilt write without telling us. So each side has a checksum of the words that are
 * bad for it, and a word that has changed behind our back is never reported. */
struct block {
    uint32_t sums[2];
    /* A side that has written here has outdated the other's sum, until `finish_writes`. */
    uint8_t writes[2];
    bool is_tracked, has_split_cells;
    uint32_t history_number;
};

struct chunk {
    cell words[CHUNK / WORD];
    struct block blocks[CHUNK / BLOCK];
    cell *bytes;
};

extern struct chunk *chunks[CHUNKS] FOR_HOOKS(chunks);
extern struct state states[1 << 16];

static inline struct chunk *chunk_of(uintptr_t address) {
    return LOAD(chunks[(address >> CHUNK_BITS) % CHUNKS]);
}
static inline cell *word_cell(struct chunk *chunk, uintptr_t address) {
    return &chunk->words[address % CHUNK / WORD];
}
static inline struct block *block_of(struct chunk *chunk, uintptr_t address) {
    return &chunk->blocks[address % CHUNK / BLOCK];
}

typedef uint32_t __attribute__((may_alias, aligned(2))) two_cells;
static inline uint32_t twice(cell value) { return value * 0x10001u; }

/* `size` is that of one word or two, and neither is split. */
static inline void set_words(cell *cells, size_t size, cell value) {
    if (size > WORD) *(two_cells *)cells = twice(value);
    else STORE(*cells, value);
}

static inline cell cell_at(uintptr_t address) {
    struct chunk *chunk = chunk_of(address);
    cell found = chunk ? LOAD(*word_cell(chunk, address)) : 0;
    return found == SPLIT ? LOAD(chunk->bytes[address % CHUNK]) : found;
}

static inline bool is_on_device(const struct state *state) {
    return state->copy[DEVICE] == FRESH || state->copy[DEVICE] >= STALE;
}

/* shadow.c */
typedef struct state change_of_state(struct state state, void *context);
/* Calls `change` once for each run of equal cells. */
void change_cells(uintptr_t start, size_t size, change_of_state *change, void *context);
/* The same, where a cell of 0 would stay 0. */
void change_tracked_cells(uintptr_t start, size_t size, change_of_state *change, void *context);
/* `size` is a word's, or 1. */
void set_cell(uintptr_t address, size_t size, cell value);
/* Replaces `old` throughout the block, with a cell that is bad for the same sides. */
void replace_in_block(uintptr_t address, cell old, cell value);
bool is_any_tracked(uintptr_t start, size_t size);
/* Zeroed memory that costs nothing until it is touched. It ends the program if there is none. */
void *reserve(size_t size);

/* checksums.c */
/* Whether every write to the side's bad words in this block was seen. If one was not, they are fresh from now
 * on. */
bool saw_all_writes(uintptr_t address, enum side side);
void sum_again(uintptr_t address, enum side side);
/* Call these two before the program's write. The second takes words that stop being bad out of the sum. */
void begin_writes(uintptr_t address, enum side side);
void leave_out_of_sum(uintptr_t address, size_t size, enum side side);
/* Call it whenever the work passes from one side to the other. */
void finish_writes(void);

/* states.c */
cell cell_for(struct state state);
/* Both copies are fresh. The index says whether it is an attached pointer. */
extern cell fresh_cells[2];
struct state as_fresh(struct state state, void *unused);
struct state as_forgotten(struct state state, void *unused);
/* Makes what the device has no copy of BORROWED or UNCHECKED, as `*copy` says. */
struct state as_lent(struct state state, void *copy);
struct state as_returned(struct state state, void *unused);
uint16_t number_of_code(const void *code);
const void *code_numbered(uint16_t number);

/* What a write at some code makes of a cell: the code's low 32 bits, the old cell and the new one. */
enum { REMEMBERED_WRITES = 4096 };
extern uint64_t remembered_writes[2][REMEMBERED_WRITES] FOR_HOOKS(remembered_writes);
static inline uint64_t key_of_write(const void *code, cell old) {
    return (uint64_t)(uint32_t)(uintptr_t)code << 16 | old;
}
static inline size_t place_of_write(const void *code, cell old) {
    return ((uintptr_t)code + old * 613u) % REMEMBERED_WRITES;
}
/* The code whose writes leave a cell as it is, plus the key of its side. */
extern uintptr_t writer_of_cell[1 << 16] FOR_HOOKS(writer_of_cell);
static inline uintptr_t key_of_side(enum side side) { return (uintptr_t)side << ADDRESS_BITS; }
cell after_write(cell old, enum side side, const void *code);

#pragma GCC visibility pop

#endif
