/* The reads and writes that need more than a look at their cells. */
#include <string.h>

#include "verify.h"

/* Fewer unset bytes than this within a larger read may be a structure's padding. */
enum { MORE_THAN_PADDING = 8 };
/* A kernel's read of this many bytes may copy a structure, and never use the members that are unset. */
enum { LARGEST_COPIED_STRUCTURE = 512 };

void choose_paths(void) {
    self.side = self.launch ? DEVICE : HOST;
    self.is_careful = self.launch ? self.is_watching || !self.launch->was_seen : self.host_data_depth > 0;
    cell mask = self.side == HOST ? HOST_READ_IS_SLOW : DEVICE_READ_IS_QUICK;
    self.read_mask = self.is_careful ? 0 : twice(mask);
    self.read_wanted = self.is_careful ? 1 : self.side == HOST ? 0 : self.read_mask;
    self.writer_key = self.is_careful ? 2 * key_of_side(DEVICE) : key_of_side(self.side);
}

void locate(struct finding *finding) {
    const struct mapping *mapping = mapping_at(finding->address);
    const struct use *culprit = finding->culprit;
    finding->launch = self.launch ? self.launch->directive->site : NULL;
    finding->variable = mapping ? mapping->use : culprit;
    if (mapping) finding->shape = &mapping->shape, finding->name = mapping->name;
    else if (culprit && holds(culprit->range, finding->address)) finding->shape = &culprit->shape;
    /* No clause has described a declared variable, but the kernel's marks may. */
    const struct name *name =
        mapping && !mapping->shape.rank && self.launch ? name_around(finding->address) : NULL;
    if (name && name->shape.origin == mapping->range.start) finding->shape = &name->shape;
}

static void report_bad_read(uintptr_t address, cell found, enum side side, const void *code) {
    const struct state *state = &states[found];
    enum fault fault = READS_STALE + (state->copy[side] - STALE);
    if (self.launch && is_passed_by_value(address)) return;
    WITH_LOCK;
    if (!saw_all_writes(address, side)) return;
    const struct mapping *mapping = mapping_at(address);
    uintptr_t detail = mapping ? mapping->use->number : state->culprit;
    if (count_again(fault, code, detail)) return;
    struct finding finding = {.fault = fault, .side = side, .code = code, .address = address};
    finding.other_code = code_numbered(state->writer);
    finding.culprit = use_numbered(state->culprit);
    if (mapping && fault == READS_STALE)
        finding.other_site = update_that_missed(mapping, address, side, state->writer);
    locate(&finding);
    record(&finding, detail);
}

/* How many bytes from `address` on one cell stands for, up to `end`. */
static size_t step_at(uintptr_t address, uintptr_t end) {
    struct chunk *chunk = chunk_of(address);
    bool is_whole_word = address % WORD == 0 && end - address >= WORD;
    return is_whole_word && !(chunk && LOAD(*word_cell(chunk, address)) == SPLIT) ? WORD : 1;
}

static bool is_absent(const struct state *state) {
    return state->copy[DEVICE] == ABSENT || state->copy[DEVICE] == LEFT;
}

/* Takes off a cell what only had to be noticed once. */
static void notice(uintptr_t address, enum side side, bool is_write, const void *code) {
    cell found = cell_at(address);
    struct state state = states[found];
    bool is_first_read = !is_write && state.unread && state.unread_side == side;
    bool has_landed = side == HOST && state.is_in_flight && !check_host_access(address, is_write, code);
    if (!is_first_read && !has_landed) return;
    if (is_first_read) note_read(state.unread, side), state.unread = 0;
    if (has_landed) state.is_in_flight = false;
    replace_in_block(address, found, cell_for(state));
}

void read_as(enum side side, struct range range, const void *code) {
    cell mask = side == HOST ? HOST_READ_IS_SLOW : DEVICE_READ_IS_QUICK, quick = side == HOST ? 0 : mask;
    bool may_copy_structure = self.launch && range.size <= LARGEST_COPIED_STRUCTURE;
    size_t unset_bytes = 0,
           least_unset = may_copy_structure ? range.size : smaller(range.size, MORE_THAN_PADDING);
    for (uintptr_t address = range.start, step; address < end_of(range); address += step) {
        step = step_at(address, end_of(range));
        cell found = cell_at(address);
        const struct state *state = &states[found];
        bool is_unset = state->copy[side] == UNSET || state->copy[side] == GARBAGE;
        unset_bytes = is_unset ? unset_bytes + step : 0;
        if ((found & mask) == quick) continue;
        if (side == DEVICE && is_absent(state)) {
            if (self.launch) check_stray(address, end_of(range) - address, false, code);
            return;
        }
        notice(address, side, false, code);
        if (side == HOST && states[cell_at(address)].is_in_flight && !(found & BAD_ON_HOST)) return;
        if (!(found & bad_on(side)) || (is_unset && unset_bytes < least_unset)) continue;
        report_bad_read(is_unset ? address + step - unset_bytes : address, found, side, code);
        if (cell_at(address) & bad_on(side)) return;
    }
}

/* Returns whether the other side's copy was fresh until now. */
static bool write_cell(uintptr_t address, size_t step, enum side side, bool keeps_value, const void *code) {
    begin_writes(address, side);
    cell old = cell_at(address);
    bool was_fresh = is_on_device(&states[old]) && states[old].copy[!side] == FRESH;
    if (old & bad_on(side)) leave_out_of_sum(address, step, side);
    if (was_fresh && keeps_value) set_cell(address, step, fresh_cells[states[old].is_attached]);
    else set_cell(address, step, after_write(old, side, code));
    return was_fresh;
}

/* Returns whether all of the other side's copy was fresh until now. */
static bool write_cells(enum side side, struct range range, const unsigned char *values, size_t values_step,
                        const void *code) {
    bool was_all_fresh = true, has_checked_flight = false;
    for (uintptr_t address = range.start, step; address < end_of(range); address += step) {
        step = step_at(address, end_of(range));
        const struct state *state = &states[cell_at(address)];
        if (side == DEVICE && is_absent(state)) {
            if (self.launch) check_stray(address, end_of(range) - address, true, code);
            return false;
        }
        if (state == states || state->copy[DEVICE] == BORROWED || state->copy[DEVICE] == UNCHECKED) {
            was_all_fresh = false;
            continue;
        }
        if (state->is_in_flight && side == HOST && !has_checked_flight) notice(address, side, true, code);
        has_checked_flight |= state->is_in_flight;
        bool keeps_value = values;
        for (size_t byte = 0; byte < step && keeps_value; byte++)
            keeps_value = ((const unsigned char *)address)[byte] ==
                          values[(address - range.start + byte) * values_step];
        was_all_fresh &= write_cell(address, step, side, keeps_value, code);
    }
    return was_all_fresh;
}

void write_as(enum side side, struct range range, const unsigned char *values, const void *code) {
    settle_last_write();
    write_cells(side, range, values, 1, code);
}

/* With a constant size, these two need no call. */
static inline void keep_old_value(uintptr_t address, size_t size) {
    self.last_write.address = address, self.last_write.size = size;
    memcpy(self.last_write.old_value, (const void *)address, size);
}

static inline void settle(uintptr_t start, size_t size) {
    self.last_write.size = 0;
    cell *cells = word_cell(chunk_of(start), start), first = cell_at(start);
    if (!is_on_device(&states[first]) || memcmp((const void *)start, self.last_write.old_value, size) != 0)
        return;
    bool is_one_double = size == 2 * WORD && start % size == 0 && *(const two_cells *)cells == twice(first);
    if (is_one_double) return set_words(cells, size, fresh_cells[states[first].is_attached]);
    for (uintptr_t address = start, step; address < start + size; address += step) {
        step = step_at(address, start + size);
        set_cell(address, step, fresh_cells[states[cell_at(address)].is_attached]);
    }
}

void settle_last_write(void) {
    if (self.last_write.size == 2 * WORD) settle(self.last_write.address, 2 * WORD);
    else if (self.last_write.size == WORD) settle(self.last_write.address, WORD);
    else if (self.last_write.size) settle(self.last_write.address, self.last_write.size);
}

void write_first(uintptr_t address, size_t size, cell *cells, cell value) {
    settle_last_write();
    cell old = LOAD(*cells);
    if (old & bad_on(self.side)) leave_out_of_sum(address, size, self.side);
    bool outdates_other_side = value & ~old & bad_on(!self.side);
    if (outdates_other_side && size == WORD) keep_old_value(address, WORD);
    else if (outdates_other_side) keep_old_value(address, 2 * WORD);
    set_words(cells, size, value);
}

static bool is_on_a_stack_of_kernel(uintptr_t address) {
    char here;
    if (address < self.stack_top && address > (uintptr_t)&here) return true;
    for (const struct stack *stack = self.outer_stack; stack; stack = stack->outer)
        if (holds(stack->range, address)) return true;
    return false;
}

/* Inside `host_data` the two copies have one address, so the host's code may mean either. */
static bool may_mean_either_copy(struct range range, bool is_write) {
    if (!self.host_data_depth || !cell_at(range.start) || !is_in_host_data(range.start)) return false;
    WITH_LOCK;
    note_all_read(range, HOST);
    if (is_write) finish_writes(), change_tracked_cells(range.start, range.size, as_fresh, NULL);
    return true;
}

static inline bool needs_check(uintptr_t address, size_t size, bool is_write) {
    if (!self.launch) return !may_mean_either_copy((struct range){address, size}, is_write);
    if (!self.launch->was_seen) self.launch->was_seen = true;
    if (self.is_careful && !self.is_watching) choose_paths();
    return !is_on_a_stack_of_kernel(address);
}

static bool is_quick_on_device(uintptr_t address, size_t size) {
    return size <= 2 * WORD && cell_at(address) & cell_at(address + size - 1) & DEVICE_READ_IS_QUICK;
}

void read_slowly(uintptr_t address, size_t size, const void *code) {
    if (!needs_check(address, size, false)) return;
    enum side side = self.side;
    if (side == HOST || !is_quick_on_device(address, size))
        read_as(side, (struct range){address, size}, code);
    if (self.is_watching) watch(address, size, false, code);
}

void read_range(struct range range, const void *code) {
    if (range.size && (self.launch || is_any_tracked(range.start, range.size)))
        read_slowly(range.start, range.size, code);
}

static void write_value(uintptr_t address, size_t size, const void *code) {
    settle_last_write();
    if (write_cells(self.side, (struct range){address, size}, NULL, 0, code)) keep_old_value(address, size);
}

void write_slowly(uintptr_t address, size_t size, const void *code) {
    if (!size || !needs_check(address, size, true)) return;
    write_value(address, size, code);
    if (self.is_watching) watch(address, size, true, code);
}

void write_range(struct range range, const unsigned char *values, size_t values_step, const void *code) {
    if (!range.size || !(self.launch || is_any_tracked(range.start, range.size))) return;
    if (!needs_check(range.start, range.size, true)) return;
    settle_last_write();
    write_cells(self.side, range, values, values_step, code);
    if (self.is_watching) watch(range.start, range.size, true, code);
}

void access_atomically(uintptr_t address, size_t size, bool reads, bool writes, const void *code) {
    if ((!self.launch && !cell_at(address)) || !needs_check(address, size, writes)) return;
    if (reads) read_as(self.side, (struct range){address, size}, code);
    if (writes) write_value(address, size, code);
}

/* These are the rarer of the functions that GCC calls. The others are in hooks/hooks.c. */
EXPORT void __tsan_read_range(void *address, size_t size) {
    read_range((struct range){(uintptr_t)address, size}, CALLER);
}
EXPORT void __tsan_write_range(void *address, size_t size) {
    if (size <= sizeof self.last_write.old_value) write_slowly((uintptr_t)address, size, CALLER);
    else write_range((struct range){(uintptr_t)address, size}, NULL, 0, CALLER);
}
EXPORT void __tsan_read16(void *address) { read_slowly((uintptr_t)address, 16, CALLER); }
EXPORT void __tsan_write16(void *address) { write_slowly((uintptr_t)address, 16, CALLER); }

EXPORT void __tsan_vptr_update(void **address, void *value) {
    (void)value;
    write_slowly((uintptr_t)address, sizeof *address, CALLER);
}

/* A build that asks for ThreadSanitizer itself may call these. */
EXPORT void __tsan_func_entry(void *caller) { (void)caller; }
EXPORT void __tsan_func_exit(void) {}
