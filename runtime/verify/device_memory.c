/* Device addresses. Mapped data has the host's address on the device too, and other device memory is from the
 * heap. */
#include <stdlib.h>
#include <string.h>

#include "verify.h"

static struct state as_device_only(struct state state, void *unused) {
    (void)state, (void)unused;
    return (struct state){.copy = {UNSET, UNSET}};
}

void *allocate_on_device(size_t size, const void *code, const char *routine) {
    void *memory = size ? malloc(size) : NULL;
    struct site *site = reach(code, ROUTINE, routine);
    WITH_LOCK;
    struct range range = {(uintptr_t)memory, size};
    if (!memory || find_mapping(range)) return memory;
    finish_writes();
    struct mapping *mapping = add_mapping(range, use_at(site, "", 0));
    mapping->is_device_only = mapping->has_escaped = true;
    change_cells(range.start, size, as_device_only, NULL);
    return memory;
}

void *device_address_of(const void *address) {
    WITH_LOCK;
    struct mapping *mapping = mapping_at((uintptr_t)address);
    if (!mapping) return NULL;
    mapping->has_escaped = mapping->has_kept_address = true;
    note_all_read(mapping->range, DEVICE);
    return (void *)address;
}

bool is_present(struct range range) {
    WITH_LOCK;
    follow_allocatables();
    const struct mapping *mapping = mapping_at(range.start);
    return mapping && !mapping->is_device_only && encloses(mapping->range, range);
}

void copy_between(void *to, enum side to_side, const void *from, enum side from_side, size_t size,
                  struct site *site) {
    WITH_LOCK;
    struct range target = {(uintptr_t)to, size}, source = {(uintptr_t)from, size};
    const struct mapping *mapping = mapping_at(to_side == DEVICE ? target.start : source.start);
    const char *name = mapping ? mapping->name : "";
    struct use *use = use_at(site, name, strlen(name));
    finish_writes();
    if (to == from && to_side != from_side && mapping && encloses(mapping->range, target)) {
        transfer(use, &(struct section){.first_row = target}, to_side, SYNCHRONOUS, ORDINARY);
        return;
    }
    if (to_side != from_side) use->traffic[to_side].transfers++, use->traffic[to_side].bytes += size;
    read_as(from_side, source, site->code);
    write_as(to_side, target, from, site->code);
    memmove(to, from, size);
    finish_writes();
    /* This is how a program attaches a pointer by itself. */
    if (to_side == DEVICE && mapping && !mapping->is_device_only && size == sizeof(void *))
        mark_attached(target);
}

static struct state as_unchecked(struct state state, void *unused) {
    (void)state, (void)unused;
    return (struct state){.copy = {FRESH, UNCHECKED}};
}

/* The program may now reach one copy by two addresses, which one shadow cannot follow. */
void map_onto_device_memory(struct range range, const void *device_address, struct site *site) {
    WITH_LOCK;
    if (!range.size || find_mapping(range)) return;
    finish_writes();
    struct mapping *mapping = add_alias(range, use_at(site, "", 0));
    mapping->is_permanent = mapping->has_escaped = true;
    change_cells(range.start, range.size, as_unchecked, NULL);
    change_tracked_cells((uintptr_t)device_address, range.size, as_unchecked, NULL);
}

void unmap_from_device_memory(uintptr_t address) {
    WITH_LOCK;
    struct mapping *mapping = mapping_at(address);
    if (!mapping || !mapping->is_alias) return;
    change_tracked_cells(mapping->range.start, mapping->range.size, as_forgotten, NULL);
    remove_mapping(mapping);
}
