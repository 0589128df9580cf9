/* What a transfer does to the states, and whether it was needed. Call these under the lock. */
#include "verify.h"

struct transferring {
    const struct use *use;
    enum side destination;
    bool is_asynchronous;
    bool changes_something, is_unchecked;
};

static struct state as_transferred(struct state state, void *pointer) {
    struct transferring *transferring = pointer;
    enum side to = transferring->destination, from = !to;
    if (state.copy[DEVICE] == UNCHECKED) {
        transferring->changes_something = true;
        transferring->is_unchecked = true;
        return state;
    }
    /* What is sent back has been of use, since it would be garbage without the first transfer. */
    if (state.unread && state.unread_side == from) note_read(state.unread, from);
    bool was_same = state.copy[from] == FRESH && (state.copy[to] == FRESH || state.copy[to] == LEFT);
    transferring->changes_something |= !was_same;
    bool is_first_harm = state.copy[from] == STALE || state.copy[from] == UNSET;
    if (state.copy[from] == STALE) state.copy[from] = state.copy[to] = OVERWRITTEN;
    else if (state.copy[from] == UNSET) state.copy[to] = GARBAGE;
    else if (state.copy[from] > UNSET) state.copy[to] = state.copy[from];
    else state = (struct state){.is_attached = state.is_attached, .is_in_flight = state.is_in_flight};
    if (is_first_harm) state.culprit = transferring->use->number;
    state.unread = transferring->use->number;
    state.unread_side = to;
    state.is_in_flight |= transferring->is_asynchronous;
    return state;
}

/* Whether the same bytes at the same place were moved lately. The states alone would miss a library's writes.
 */
static bool was_moved_before(uint64_t hash) {
    static uint64_t recent[1 << 12];
    uint64_t *place = &recent[hash % (sizeof recent / sizeof *recent)], old = *place;
    *place = hash;
    return old == hash;
}

static void count_if_unread(struct use *use, enum side side) {
    struct latest_transfer *latest = &use->latest[side];
    if (!LOAD(latest->is_unread)) return;
    use->traffic[side].unread_transfers++;
    use->traffic[side].unread_bytes += latest->range.size;
    STORE(latest->is_unread, false);
}

void note_read(uint16_t use_number, enum side side) {
    STORE(use_numbered(use_number)->latest[side].is_unread, false);
}

/* It looks at the uses and not at the cells, so that a `host_data` costs nothing for the size of its arrays.
 */
void note_all_read(struct range range, enum side side) {
    for (uint16_t number = 1; use_numbered(number); number++)
        if (overlap(use_numbered(number)->latest[side].range, range)) note_read(number, side);
}

/* The code whose write has outdated this side's copy, or 0. */
static uint16_t writer_of_stale(const struct mapping *mapping, uintptr_t address, enum side side) {
    if (!holds(mapping->range, address)) return 0;
    const struct state *state = &states[cell_at(address)];
    return state->copy[side] == STALE ? state->writer : 0;
}

static void note_left_out(struct use *use, const struct section *section, enum side side) {
    struct latest_transfer *latest = &use->latest[side];
    const struct mapping *mapping = mapping_at(section->first_row.start);
    latest->writer_left_out = 0;
    if (!mapping || row_count(section) > 1) return;
    uint16_t after = writer_of_stale(mapping, end_of(section->first_row), side);
    latest->writer_left_out = after ? after : writer_of_stale(mapping, section->first_row.start - 1, side);
    latest->mapping_serial = mapping->serial;
}

const struct site *update_that_missed(const struct mapping *mapping, uintptr_t address, enum side side,
                                      uint16_t writer) {
    const struct site *found = NULL;
    for (uint16_t number = 1; writer && use_numbered(number); number++) {
        const struct use *use = use_numbered(number);
        const struct latest_transfer *latest = &use->latest[side];
        if (!use->site->is_update || latest->mapping_serial != mapping->serial) continue;
        /* Another update takes it, but came too early. */
        if (holds(latest->range, address)) return NULL;
        if (latest->writer_left_out == writer) found = use->site;
    }
    return found;
}

void count_unread_transfers(void) {
    for (uint16_t number = 1; use_numbered(number); number++)
        count_if_unread(use_numbered(number), HOST), count_if_unread(use_numbered(number), DEVICE);
}

/* Returns whether a kernel conflicts with it. */
static bool check_pending(const struct use *use, struct range range, enum side destination, int queue) {
    struct work unordered[MOST_UNORDERED];
    size_t count = find_unordered(queue, unordered, MOST_UNORDERED);
    bool meets_kernel = false;
    for (const struct work *work = unordered; work < unordered + count; work++) {
        /* Had such tasks run at once, they would have shared one mapping, and this transfer might not be. */
        if (is_task(work) && !use->site->is_update) continue;
        if (work->is_kernel) {
            struct finding access = {PENDING, destination, destination == DEVICE, .code = use->site->code};
            access.variable = use, access.shape = &use->shape;
            meets_kernel |= check_against_kernel(work, range, access);
        }
        if (work->is_kernel || !overlap(work->range, range)) continue;
        /* Two transfers in one direction carry the same values, unless they come back from two copies. */
        bool may_differ = destination == HOST && uses_older_copy(work, range.start);
        if (work->destination == destination && !may_differ) continue;
        struct finding finding = {PENDING, destination,     true,
                                  true,    use->site->code, .other_site = work->site};
        finding.address = larger(range.start, work->range.start);
        finding.variable = use, finding.shape = &use->shape;
        record(&finding, use->number);
    }
    return meets_kernel;
}

bool check_removal(const struct mapping *mapping, const struct use *use, int queue) {
    struct work unordered[MOST_UNORDERED];
    size_t count = find_unordered(queue, unordered, MOST_UNORDERED);
    for (const struct work *work = unordered; work < unordered + count; work++) {
        /* A task keeps its own hold on its data. */
        if (!work->is_kernel || is_task(work)) continue;
        struct finding access = {REMOVED_WHILE_PENDING, DEVICE, true, .code = use->site->code};
        access.variable = mapping->use, access.name = mapping->name;
        if (check_against_kernel(work, mapping->range, access)) return true;
    }
    return false;
}

static void count_transfer(struct use *use, struct range range, const struct transferring *transferring,
                           uint64_t hash) {
    bool is_unchanged = was_moved_before(hash) && !transferring->changes_something;
    struct traffic *traffic = &use->traffic[transferring->destination];
    traffic->transfers++, traffic->bytes += range.size;
    if (is_unchanged) traffic->unchanged_transfers++, traffic->unchanged_bytes += range.size;
    struct latest_transfer *latest = &use->latest[transferring->destination];
    latest->range = range;
    STORE(latest->is_unread, !is_unchanged && !transferring->is_unchecked && use->number);
}

bool transfer(struct use *use, const struct section *section, enum side destination, int queue,
              enum occasion occasion) {
    size_t rows = row_count(section);
    struct range first_row = section->first_row, packed = {first_row.start, rows * first_row.size};
    struct range latest = use->latest[destination].range;
    /* One that went elsewhere may still be read. */
    if (latest.start == packed.start && latest.size == packed.size) count_if_unread(use, destination);

    struct transferring transferring = {use, destination, queue != SYNCHRONOUS, false, false};
    uint64_t hash = first_row.start;
    bool meets_kernel = false;
    for (size_t number = 0; number < rows; number++) {
        struct range row = row_of(section, number);
        if (occasion != PASSES_SCALAR) meets_kernel |= check_pending(use, row, destination, queue);
        change_cells(row.start, row.size, as_transferred, &transferring);
        hash = hash_of((const void *)row.start, row.size, hash);
    }
    if (occasion != PASSES_SCALAR) count_transfer(use, packed, &transferring, hash);
    if (use->site->is_update) note_left_out(use, section, destination);
    if (queue != SYNCHRONOUS)
        add_pending((struct work){queue, use->site, use, .range = first_row, .destination = destination});
    return meets_kernel;
}

static struct state as_created(struct state state, void *unused) {
    (void)unused;
    if (state.copy[DEVICE] != UNCHECKED) state.copy[DEVICE] = UNSET;
    state.is_attached = false;
    return state;
}

void mark_created(struct range range) { change_cells(range.start, range.size, as_created, NULL); }

static struct state as_removed(struct state state, void *use) {
    if (!is_on_device(&state)) return state;
    bool were_both_fresh = state.copy[HOST] == FRESH && state.copy[DEVICE] == FRESH;
    if (state.copy[HOST] == STALE)
        state.copy[HOST] = DROPPED, state.culprit = ((const struct use *)use)->number;
    if (state.copy[HOST] == FRESH) state.writer = state.culprit = 0;
    if (state.unread_side == DEVICE) state.unread = 0;
    state.copy[DEVICE] = were_both_fresh ? LEFT : ABSENT;
    state.is_attached = false;
    return state;
}

void mark_removed(struct range range, const struct use *use) {
    change_tracked_cells(range.start, range.size, as_removed, (void *)use);
}

static struct state as_attached(struct state state, void *unused) {
    if (!is_on_device(&state)) return state;
    state = as_fresh(state, unused);
    state.is_attached = true;
    return state;
}

void mark_attached(struct range range) { change_tracked_cells(range.start, range.size, as_attached, NULL); }
