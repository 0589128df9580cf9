/* Takes the marks that name a directive's variables, and tells which element lies at an address. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../include/accinst_verify.h"
#include "verify.h"

static struct name *add_name(const char *text, size_t length) {
    struct names *names = &self.names;
    if (names->count == names->capacity)
        names->all = doubled(names->all, &names->capacity, sizeof *names->all);
    struct name *name = &names->all[names->count++];
    bool is_set_by_call = text[0] == '*';
    text += is_set_by_call, length -= is_set_by_call;
    *name = (struct name){text + 1, length - 1, (enum sign)text[0], .is_set_by_call = is_set_by_call};
    return name;
}

EXPORT void accinst_verify_name(const char *text, const volatile void *origin, const volatile void *start,
                                size_t whole_size, size_t stride1, size_t stride2, size_t stride3) {
    if (self.launch) return;
    struct name *name = add_name(text, strlen(text));
    size_t rank = !stride1 ? 0 : !stride2 ? 1 : !stride3 ? 2 : 3;
    name->start = (uintptr_t)start;
    name->shape = (struct shape){(uintptr_t)origin, whole_size, rank, .strides = {stride1, stride2, stride3}};
}

EXPORT void accinst_verify_fname_(const char *text, size_t length) {
    if (self.launch) return;
    add_name(text, length)->shape.is_fortran = true;
    self.names.awaits_description = true;
    self.names.described_elements = 0;
}

EXPORT void accinst_verify_fdepends_(void) { self.names.has_dependences = !self.launch; }

/* The strides count elements until the description tells their size. */
EXPORT void accinst_verify_fbounds_(const int32_t *rank, const int64_t *lower, const int64_t *upper) {
    if (!self.names.awaits_description || *rank > MOST_DIMENSIONS) return;
    struct shape *shape = &self.names.all[self.names.count - 1].shape;
    size_t elements = 1;
    for (shape->rank = 0; shape->rank < (size_t)*rank; shape->rank++) {
        shape->lower_bounds[shape->rank] = lower[shape->rank];
        shape->strides[shape->rank] = elements;
        elements *= upper[shape->rank] < lower[shape->rank] ? 0 : upper[shape->rank] - lower[shape->rank] + 1;
    }
    self.names.described_elements = elements;
}

/* Each dimension has its first subscript and its step, which is 0 for a single one. `counts` leaves those
 * out. */
EXPORT void accinst_verify_fsection_(const int64_t *firsts, const int64_t *steps, const int64_t *counts) {
    if (!self.names.awaits_description) return;
    struct name *name = &self.names.all[self.names.count - 1];
    for (size_t dimension = 0; dimension < name->shape.rank; dimension++)
        name->subscripts[dimension] =
            (struct subscript){firsts[dimension], steps[dimension], steps[dimension] ? *counts++ : 1};
    name->has_subscripts = true;
}

OTHER_SPELLINGS(EXPORT, accinst_verify_fname)
OTHER_SPELLINGS(EXPORT, accinst_verify_fdepends)
OTHER_SPELLINGS(EXPORT, accinst_verify_fbounds)
OTHER_SPELLINGS(EXPORT, accinst_verify_fsection)

void describe_last_name(struct range range) {
    struct name *name = &self.names.all[self.names.count - 1];
    size_t elements = self.names.described_elements;
    if (!range.size && is_updated(name)) range = declared_range(name->text, name->length);
    bool is_contiguous = elements && range.size && range.size % elements == 0;
    name->start = name->shape.origin = range.start;
    name->shape.whole_size = range.size;
    if (!is_contiguous) name->shape.rank = 0;
    for (size_t dimension = 0; dimension < name->shape.rank; dimension++)
        name->shape.strides[dimension] *= range.size / elements;
    self.names.awaits_description = false;
}

/* Lower is better. A structure and its first member start alike, so the smallest that holds the range wins.
 */
static size_t misfit(const struct name *name, struct range range) {
    enum { STARTS_THERE = -3, TOO_SMALL = -2, NO_FIT = -1 };
    struct range whole = {name->shape.origin, name->shape.whole_size};
    if (whole.size && encloses(whole, range)) return whole.size - range.size;
    if (name->start != range.start) return holds(whole, range.start) ? (size_t)TOO_SMALL : (size_t)NO_FIT;
    return whole.size ? (size_t)STARTS_THERE : 1;
}

const struct name *name_for(struct range range) {
    const struct name *best = NULL;
    size_t least = SIZE_MAX;
    for (const struct name *name = self.names.all; name < self.names.all + self.names.count; name++)
        if (misfit(name, range) < least) best = name, least = misfit(name, range);
    return best;
}

const struct name *name_around(uintptr_t address) {
    const struct names *names = self.launch->names;
    for (const struct name *name = names->all; name < names->all + names->count; name++) {
        size_t size = name->shape.whole_size ? name->shape.whole_size : size_of_block(name->shape.origin);
        if (holds((struct range){name->shape.origin, larger(size, 1)}, address)) return name;
    }
    return NULL;
}

void write_subscripts(const struct shape *shape, uintptr_t address, char *text, size_t capacity) {
    int64_t subscripts[MOST_DIMENSIONS], rest = address - shape->origin;
    size_t used = 0;
    text[0] = '\0';
    for (size_t step = 0; step < shape->rank; step++) {
        size_t dimension = shape->is_fortran ? shape->rank - 1 - step : step;
        int64_t stride = shape->strides[dimension], index = rest / stride - (rest % stride < 0);
        subscripts[dimension] = index + shape->lower_bounds[dimension];
        rest -= index * stride;
    }
    for (size_t dimension = 0; dimension < shape->rank && used < capacity; dimension++) {
        const char *before = !shape->is_fortran ? "[" : dimension == 0 ? "(" : "";
        const char *after = !shape->is_fortran ? "]" : dimension + 1 == shape->rank ? ")" : ",";
        used +=
            snprintf(text + used, capacity - used, "%s%" PRId64 "%s", before, subscripts[dimension], after);
    }
}
