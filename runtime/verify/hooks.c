/* The functions that GCC calls for ThreadSanitizer. Most accesses end here, after a look at their cells. */
#include "verify.h"

typedef uint32_t __attribute__((may_alias, aligned(2))) two_cells;

static inline uint32_t twice(cell value) { return value * 0x10001u; }

/* The cells of an access, with a single one standing twice. */
static inline uint32_t cells_of(struct chunk *chunk, uintptr_t address, size_t size) {
    return size > WORD ? *(const two_cells *)word_cell(chunk, address) : twice(LOAD(*word_cell(chunk, address)));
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

/* The quick write is to a value that this side has written before, from code that has written such a cell before. */
static inline void on_write(uintptr_t address, size_t size, const void *code) {
    struct chunk *chunk = chunk_of(address);
    uint32_t cells = LIKELY(chunk) ? cells_of(chunk, address, size) : 0;
    cell old = (cell)cells;
    bool is_rewrite = (old & (BAD_ON_HOST | BAD_ON_DEVICE)) == self.write_wanted && cells == twice(old);
    if (is_rewrite && address % size == 0) {
        uint64_t remembered = LOAD(remembered_writes[self.side][place_of_write(code, old)]);
        bool is_known = remembered >> 16 == key_of_write(code, old) && (size >= WORD || (cell)remembered == old);
        if (LIKELY(is_known && LOAD(block_of(chunk, address)->writes[self.side]) == DIRTY)) {
            if (size > WORD) *(two_cells *)word_cell(chunk, address) = twice((cell)remembered);
            else if (size == WORD) STORE(*word_cell(chunk, address), (cell)remembered);
            return;
        }
    }
    if (!self.is_careful && (self.side == HOST ? cells == 0 : is_on_kernels_stack(address))) return;
    write_slowly(address, size, code);
}

#define ACCESSES(size)                                                                         \
    EXPORT void __tsan_read##size(void *address) { on_read((uintptr_t)address, size, CALLER); } \
    EXPORT void __tsan_write##size(void *address) { on_write((uintptr_t)address, size, CALLER); }
ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)

EXPORT void __tsan_read_range(void *address, size_t size) { read_range((struct range){(uintptr_t)address, size}, CALLER); }
EXPORT void __tsan_write_range(void *address, size_t size) {
    if (size <= sizeof self.last_write.old_value) write_slowly((uintptr_t)address, size, CALLER);
    else write_range((struct range){(uintptr_t)address, size}, NULL, 0, CALLER);
}
EXPORT void __tsan_read16(void *address) { read_slowly((uintptr_t)address, 16, CALLER); }
EXPORT void __tsan_write16(void *address) { write_slowly((uintptr_t)address, 16, CALLER); }

EXPORT void __tsan_vptr_update(void **address, void *value) {
    (void)value;
    on_write((uintptr_t)address, sizeof *address, CALLER);
}

/* A build that asks for ThreadSanitizer itself may call these. */
EXPORT void __tsan_func_entry(void *caller) { (void)caller; }
EXPORT void __tsan_func_exit(void) {}
