/* The functions that GCC calls most for ThreadSanitizer. Most accesses end here, after a look at their cells.
 * Each program and library has its own copy, because a call into a shared library would take as long as that
 * look. */
#include "../verify/verify.h"

/* The cells of an access, with a single one standing twice. */
static inline uint32_t cells_of(struct chunk *chunk, uintptr_t address, size_t size) {
    return size > WORD ? *(const two_cells *)word_cell(chunk, address)
                       : twice(LOAD(*word_cell(chunk, address)));
}

static inline bool is_on_kernels_stack(uintptr_t address) {
    char here;
    return address < self.stack_top && address > (uintptr_t)&here;
}

static inline void on_read(uintptr_t address, size_t size, const void *code) {
    struct chunk *chunk = chunk_of(address);
    uint32_t cells = LIKELY(chunk) ? cells_of(chunk, address, size) : 0;
    if (LIKELY((cells & self.read_mask) == self.read_wanted)) return;
    if (!self.is_careful && is_on_kernels_stack(address)) return;
    read_slowly(address, size, code);
}

/* A write is quick if this code has written such a cell before, and this side has written to this block. */
__attribute__((noinline)) static void write_tracked(uintptr_t address, size_t size, const void *code,
                                                    cell old) {
    struct chunk *chunk = chunk_of(address);
    uint64_t remembered = LOAD(remembered_writes[self.side][place_of_write(code, old)]);
    bool is_known = remembered >> 16 == key_of_write(code, old);
    if (LIKELY(is_known && !self.is_careful && LOAD(block_of(chunk, address)->writes[self.side]) == DIRTY)) {
        cell value = (cell)remembered;
        bool is_rewrite = (old & (BAD_ON_HOST | BAD_ON_DEVICE)) == bad_on(!self.side);
        if (is_rewrite && value == old) return;
        if (size >= WORD && is_rewrite) return set_words(word_cell(chunk, address), size, value);
        if (size >= WORD) return write_first(address, size, word_cell(chunk, address), value);
    }
    write_slowly(address, size, code);
}

static inline void on_write(uintptr_t address, size_t size, const void *code) {
    struct chunk *chunk = chunk_of(address);
    uint32_t cells = LIKELY(chunk) ? cells_of(chunk, address, size) : 0;
    if (!cells) {
        if (self.is_careful || (self.side == DEVICE && !is_on_kernels_stack(address)))
            write_slowly(address, size, code);
        return;
    }
    cell old = (cell)cells;
    bool is_all_in_old = cells == twice(old) && address % size == 0;
    if (!is_all_in_old) return write_slowly(address, size, code);
    /* Most writes find the cell that the same code has left, in an earlier step of the program. */
    bool stays = LOAD(writer_of_cell[old]) == (uintptr_t)code + self.writer_key;
    if (LIKELY(stays && LOAD(block_of(chunk, address)->writes[self.side]) == DIRTY)) return;
    write_tracked(address, size, code, old);
}

void accinst_verify_iteration(int line) {
    if (self.is_watching) begin_iteration(line);
}

void accinst_verify_fiteration_(const int32_t *line) { accinst_verify_iteration(*line); }
OTHER_SPELLINGS(, accinst_verify_fiteration)

#define ACCESSES(size)                                                                   \
    void __tsan_read##size(void *address) { on_read((uintptr_t)address, size, CALLER); } \
    void __tsan_write##size(void *address) { on_write((uintptr_t)address, size, CALLER); }
ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
