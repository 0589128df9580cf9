/* Reads the lists of addresses, sizes and map kinds that GCC makes of a directive's clauses. The kinds are
 * those of its include/gomp-constants.h. */
#include "verify.h"

enum kind {
    ALLOC,
    TO,
    FROM,
    TOFROM,
    POINTER,
    DESCRIPTOR,
    PRESENT,
    DELETE,
    DEVICEPTR,
    DEVICE_RESIDENT,
    LINK,
    IF_PRESENT,
    FIRSTPRIVATE,
    FIRSTPRIVATE_INTEGER,
    USE_DEVICE,
    EMPTY_SECTION,
    USE_DEVICE_IF_PRESENT,
    ALWAYS_TO,
    ALWAYS_FROM,
    ALWAYS_TOFROM,
    RELEASE = 0x17,
    ALWAYS_POINTER = 0x1d,
    POINTER_TO_EMPTY_SECTION,
    ATTACH = 0x50,
    DETACH,
    ATTACH_EMPTY_SECTION,
    FINAL_DETACH = 0xd1,
    IMPLICIT_ALLOC = 0x60,
    IMPLICIT_TO,
    IMPLICIT_FROM,
    IMPLICIT_TOFROM,
    FORCE_ALLOC = 0x80,
    FORCE_TO,
    FORCE_FROM,
    FORCE_TOFROM,
    ALWAYS_PRESENT_TO = 0x95,
    ALWAYS_PRESENT_FROM,
    ALWAYS_PRESENT_TOFROM,
};

static struct clause clause_of(enum kind kind, struct range range) {
    struct clause maps = {MAPS, range, .copies = {[DEVICE] = kind & TO, [HOST] = kind & FROM}};
    struct clause counts = {MAPS, range, .copies = {false, false}};
    switch (kind) {
    case ALLOC:
    case TO:
    case FROM:
    case TOFROM:
    case FORCE_ALLOC:
    case FORCE_TO:
    case FORCE_TOFROM:
        return maps;
    case FORCE_FROM:
        return maps.is_final = true, maps;
    case IMPLICIT_ALLOC:
    case IMPLICIT_TO:
    case IMPLICIT_FROM:
    case IMPLICIT_TOFROM:
        return maps.is_implicit = true, maps;
    case ALWAYS_PRESENT_TO:
    case ALWAYS_PRESENT_FROM:
    case ALWAYS_PRESENT_TOFROM:
        return maps.is_always = maps.must_be_present = true, maps;
    case ALWAYS_TO:
    case ALWAYS_FROM:
    case ALWAYS_TOFROM:
        return maps.is_always = true, maps;
    case RELEASE:
    case DEVICE_RESIDENT:
        return counts;
    case DELETE:
        return counts.is_final = true, counts;
    case PRESENT:
        return counts.must_be_present = true, counts;
    case IF_PRESENT:
        return counts.is_optional = true, counts;
    case DESCRIPTOR:
        return (struct clause){DESCRIBES, .range = range};
    case POINTER:
    case ALWAYS_POINTER:
    case POINTER_TO_EMPTY_SECTION:
    case ATTACH:
    case ATTACH_EMPTY_SECTION:
    case DETACH:
    case FINAL_DETACH:
        return (struct clause){POINTS, .range = {range.start, sizeof(void *)}};
    /* The kernel reads such a pointer from the host's variable. */
    case DEVICEPTR:
        return (struct clause){DESCRIBES, .range = {range.start, sizeof(void *)}};
    case FIRSTPRIVATE:
        return (struct clause){COPIES_VALUE, .range = range};
    case USE_DEVICE:
        return (struct clause){GIVES_ADDRESS, {range.start, 1}, .must_be_present = true};
    case USE_DEVICE_IF_PRESENT:
        return (struct clause){GIVES_ADDRESS, .range = {range.start, 1}};
    default:
        return (struct clause){IS_IGNORED, .range = {range.start, 0}};
    }
}

static bool has_pointer_at(const struct directive *directive, uintptr_t address) {
    for (size_t index = 0; index < directive->count; index++)
        if (directive->clauses[index].role == POINTS && directive->clauses[index].range.start == address)
            return true;
    return false;
}

void read_clauses(struct directive *directive, void **addresses, const size_t *sizes,
                  const unsigned short *kinds) {
    struct clause *clauses = directive->clauses;
    for (size_t index = 0; index < directive->count; index++) {
        clauses[index] =
            clause_of(kinds[index] & 0xff, (struct range){(uintptr_t)addresses[index], sizes[index]});
        /* An absent or unallocated variable has no address, or a size that is negative. */
        struct range range = clauses[index].range;
        if (!range.start || !range.size || range.size >> ADDRESS_BITS) clauses[index].role = IS_IGNORED;
    }
    for (struct clause *clause = clauses; clause < clauses + directive->count; clause++)
        clause->holds_pointer = clause->role == MAPS && clause->range.size <= LARGEST_DESCRIPTOR &&
                                has_pointer_at(directive, clause->range.start);
}

bool ends_mapping(unsigned short kind) {
    kind &= 0xff;
    return kind == FROM || kind == FORCE_FROM || kind == RELEASE || kind == DELETE;
}
