/* The present table: the ranges of the host's memory that have a copy on the device. Call these under the
 * lock. */
#include <string.h>

#include "verify.h"

/* In the order of their addresses. They never overlap. */
static struct mapping **table;
static size_t count, capacity, bytes;
static uint64_t serial;

/* The place of the first mapping that ends after the address. */
static size_t place_after(uintptr_t address) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (end_of(table[middle]->range) <= address) low = middle + 1;
        else high = middle;
    }
    return low;
}

struct mapping *find_mapping(struct range range) {
    size_t place = place_after(range.start);
    return place < count && table[place]->range.start < end_of(range) ? table[place] : NULL;
}

struct mapping *mapping_at(uintptr_t address) { return find_mapping((struct range){address, 1}); }

size_t bytes_mapped(void) { return bytes; }

uint64_t next_serial(void) { return serial + 1; }

static struct mapping *insert(struct range range, struct use *use) {
    struct mapping *mapping = take_memory(sizeof *mapping);
    *mapping = (struct mapping){
        .range = range, .use = use, .name = use->name, .shape = use->shape, .serial = ++serial};
    if (count == capacity) table = doubled(table, &capacity, sizeof *table);
    size_t place = place_after(range.start);
    memmove(&table[place + 1], &table[place], (count++ - place) * sizeof *table);
    table[place] = mapping;
    return mapping;
}

struct mapping *add_mapping(struct range range, struct use *use) {
    note_peak(bytes += range.size);
    return insert(range, use);
}

struct mapping *add_alias(struct range range, struct use *use) {
    struct mapping *mapping = insert(range, use);
    mapping->is_alias = true;
    return mapping;
}

void learn_shape(struct mapping *mapping, const struct name *name) {
    if (!mapping->shape.rank && name->shape.origin == mapping->range.start) mapping->shape = name->shape;
}

void remove_mapping(struct mapping *mapping) {
    size_t place = place_after(mapping->range.start);
    memmove(&table[place], &table[place + 1], (--count - place) * sizeof *table);
    if (!mapping->is_alias) bytes -= mapping->range.size;
    release(NULL, mapping, sizeof *mapping);
}

/* `code` is the call that frees it. */
void forget_memory(struct range range, const void *code) {
    for (struct mapping *mapping; (mapping = find_mapping(range));) {
        bool is_expected = mapping->is_implied || mapping->is_permanent || mapping->is_device_only ||
                           mapping->is_lone_pointer;
        /* A section that ran past its array has been reported as that. */
        if (!is_expected && encloses(range, mapping->range))
            record(&(struct finding){FREED_WHILE_MAPPED, .code = code, .variable = mapping->use},
                   mapping->use->number);
        change_tracked_cells(mapping->range.start, mapping->range.size, as_forgotten, NULL);
        remove_mapping(mapping);
    }
    change_tracked_cells(range.start, range.size, as_forgotten, NULL);
}

void report_left_mappings(void) {
    for (size_t place = 0; place < count; place++) {
        const struct mapping *mapping = table[place];
        if (mapping->dynamic_count && !mapping->is_permanent && !mapping->is_implied &&
            !mapping->is_lone_pointer)
            record(&(struct finding){LEFT_MAPPED, .code = mapping->use->site->code, .variable = mapping->use},
                   mapping->use->number);
    }
}
