/* Numbers the states that occur, and says what a write makes of each. */
#define _GNU_SOURCE
#include <string.h>

#include "verify.h"

struct state states[1 << 16];
cell fresh_cells[2];
uintptr_t writer_of_cell[1 << 16];
uint64_t remembered_writes[2][REMEMBERED_WRITES];

enum { PLACES = 1 << 17, CLASSES = (1 << 16) / STATES_IN_CLASS };
/* When a class is this full, its new states lose their details, so that the few without any always fit. */
enum { MOST_DETAILED_STATES = STATES_IN_CLASS - 512 };

static const struct state unknown = {.copy = {FRESH, ABSENT}};
static cell by_hash[PLACES];
static size_t states_in_class[CLASSES];

__attribute__((constructor)) static void define_first_cells(void) {
    states[0] = unknown;
    fresh_cells[false] = cell_for((struct state){.is_attached = false});
    fresh_cells[true] = cell_for((struct state){.is_attached = true});
}

static cell class_of(const struct state *state) {
    bool is_bad_on_host = state->copy[HOST] >= STALE, is_bad_on_device = state->copy[DEVICE] >= STALE;
    bool is_unread_on_host = state->unread && state->unread_side == HOST;
    bool is_unread_on_device = state->unread && state->unread_side == DEVICE;
    bool is_absent = state->copy[DEVICE] == ABSENT || state->copy[DEVICE] == LEFT;
    return (is_bad_on_host || is_unread_on_host || state->is_in_flight ? HOST_READ_IS_SLOW : 0) |
           (is_bad_on_device || is_unread_on_device || is_absent ? 0 : DEVICE_READ_IS_QUICK) |
           (is_bad_on_host ? BAD_ON_HOST : 0) | (is_bad_on_device ? BAD_ON_DEVICE : 0);
}

static cell *place_of(const struct state *state) {
    size_t place = hash_of(state, sizeof *state, 0) % PLACES;
    for (cell found; (found = __atomic_load_n(&by_hash[place], __ATOMIC_ACQUIRE));
         place = (place + 1) % PLACES)
        if (memcmp(&states[found], state, sizeof *state) == 0) break;
    return &by_hash[place];
}

cell cell_for(struct state state) {
    if (!state.unread) state.unread_side = 0;
    if (memcmp(&state, &unknown, sizeof state) == 0) return 0;
    cell found = LOAD(*place_of(&state));
    if (found && memcmp(&states[found], &state, sizeof state) == 0) return found;
    WITH_LOCK;
    cell class = class_of(&state), *place = place_of(&state);
    size_t *count = &states_in_class[class / STATES_IN_CLASS];
    if (*place) return *place;
    if (*count >= MOST_DETAILED_STATES && (state.writer || state.culprit || state.unread)) {
        if (state.unread) note_read(state.unread, state.unread_side);
        state.writer = state.culprit = state.unread = 0;
        return cell_for(state);
    }
    /* The first of each class is left out, for 0 and SPLIT. */
    cell number = class + ++*count;
    states[number] = state;
    __atomic_store_n(place, number, __ATOMIC_RELEASE);
    return number;
}

struct state as_fresh(struct state state, void *unused) {
    (void)unused;
    if (state.unread) note_read(state.unread, state.unread_side);
    enum copy on_device = is_on_device(&state)         ? FRESH
                          : state.copy[DEVICE] == LEFT ? ABSENT
                                                       : state.copy[DEVICE];
    return (struct state){.copy = {FRESH, on_device}, .is_attached = state.is_attached};
}

struct state as_forgotten(struct state state, void *unused) {
    (void)state, (void)unused;
    return unknown;
}

struct state as_lent(struct state state, void *copy) {
    bool is_absent = state.copy[DEVICE] == ABSENT || state.copy[DEVICE] == LEFT;
    if (is_absent && state.unread) note_read(state.unread, state.unread_side);
    return is_absent ? (struct state){.copy = {FRESH, *(const enum copy *)copy}} : state;
}

struct state as_returned(struct state state, void *unused) {
    (void)unused;
    return state.copy[DEVICE] == BORROWED ? unknown : state;
}

enum { CODE_PLACES = 1 << 16, LONGEST_SEARCH = 64 };
static const void *codes[CODE_PLACES];

/* Returns 0 if the table is crowded. */
uint16_t number_of_code(const void *code) {
    size_t first = (uintptr_t)code * 0x9e3779b97f4a7c15u >> 48;
    for (size_t tried = 0; tried < LONGEST_SEARCH; tried++) {
        uint16_t number = first + tried;
        const void *found = LOAD(codes[number]);
        if (number == 0) continue;
        if (!found && __atomic_compare_exchange_n(&codes[number], &found, code, false, __ATOMIC_RELAXED,
                                                  __ATOMIC_RELAXED))
            return number;
        if (found == code) return number;
    }
    return 0;
}

const void *code_numbered(uint16_t number) { return LOAD(codes[number]); }

static struct state written(struct state old, enum side side, const void *code) {
    if (old.copy[DEVICE] == BORROWED || old.copy[DEVICE] == UNCHECKED) return old;
    if (!is_on_device(&old)) return unknown;
    struct state state = {.writer = number_of_code(code), .is_in_flight = old.is_in_flight && side == DEVICE};
    state.copy[side] = FRESH;
    state.copy[!side] = old.copy[!side] == UNSET ? UNSET : STALE;
    state.is_attached = side == DEVICE || old.is_attached;
    /* The values that a transfer brought are still there to be read on the other side. */
    if (old.unread_side != side) state.unread = old.unread, state.unread_side = old.unread_side;
    return state;
}

cell after_write(cell old, enum side side, const void *code) {
    uint64_t *place = &remembered_writes[side][place_of_write(code, old)], remembered = LOAD(*place);
    if (LIKELY(remembered >> 16 == key_of_write(code, old))) return (cell)remembered;
    cell value = cell_for(written(states[old], side, code));
    if (!(states[old].is_in_flight && side == HOST)) STORE(*place, key_of_write(code, old) << 16 | value);
    if (value == old && value & bad_on(!side))
        STORE(writer_of_cell[old], (uintptr_t)code + key_of_side(side));
    return value;
}
