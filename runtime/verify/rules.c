/* The data rules of OpenACC and OpenMP: what a directive's clauses find present, count, create, copy and
 * remove. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "verify.h"

/* A directive changes each reference count once, however many of its clauses lie in the mapping. */
static uint64_t current_directive;
static const size_t LARGEST_SCALAR = 16;

static void begin_directive(void) {
    current_directive++;
    finish_writes();
    follow_allocatables();
}

static bool is_first_visit(struct mapping *mapping) {
    bool is_first = mapping->last_directive != current_directive;
    mapping->last_directive = current_directive;
    return is_first;
}

/* Where the source has no mark, the name is the one that the data was mapped under. */
static const struct name *name_clause(const struct directive *directive, struct clause *clause) {
    const struct name *name = name_for(clause->range);
    const struct mapping *mapping = find_mapping(clause->range);
    const char *inherited = mapping ? mapping->name : "";
    clause->use = name ? use_at(directive->site, name->text, name->length)
                       : use_at(directive->site, inherited, strlen(inherited));
    clause->use->shape = name ? name->shape : mapping ? mapping->shape : (struct shape){0};
    clause->use->range = clause->range;
    return name;
}

static void report(enum fault fault, const struct clause *clause, const struct mapping *other,
                   uintptr_t address) {
    bool may_be_declared = states[cell_at(clause->range.start)].copy[DEVICE] == UNCHECKED;
    if (fault == NOT_PRESENT && may_be_declared) return;
    struct finding finding = {fault, .code = clause->use->site->code, .variable = clause->use,
                              .address = address};
    finding.other_site = other ? other->use->site : NULL;
    finding.shape = fault == NOT_PRESENT ? NULL : &clause->use->shape;
    record(&finding, clause->use->number);
}

static void report_partly_present(const struct clause *clause, const struct mapping *mapping) {
    bool starts_inside = holds(mapping->range, clause->range.start);
    report(PARTLY_PRESENT, clause, mapping, starts_inside ? end_of(mapping->range) : clause->range.start);
}

static bool exists(struct range range) {
    AS_GUEST;
    uintptr_t first_page = range.start & -(uintptr_t)getpagesize();
    return msync((void *)first_page, end_of(range) - first_page, MS_ASYNC) == 0 || errno != ENOMEM;
}

static bool has_smaller_neighbour(const struct directive *directive, const struct clause *clause) {
    for (const struct clause *other = directive->clauses; other < directive->clauses + directive->count;
         other++)
        if (other->role == MAPS && other->range.start == clause->range.start &&
            other->range.size < clause->range.size)
            return true;
    return false;
}

/* Cuts a section that runs past its array down to that array. Returns false if nothing is left of it. */
static bool fit_to_array(const struct directive *directive, struct clause *clause, const struct name *name) {
    /* An object that has no name, such as `*this`, starts where its first member does. */
    if (name && (name->sign == ONLY_USED || has_smaller_neighbour(directive, clause))) name = NULL;
    struct range array = {name ? name->shape.origin : clause->range.start, name ? name->shape.whole_size : 0};
    size_t block_size = size_of_block(array.start);
    /* An explicit-shape dummy array may be declared larger than what was passed. */
    if (!array.size || (block_size && block_size < array.size)) array.size = block_size;
    if (array.size && encloses(array, clause->range)) return true;
    bool is_too_long = array.size && holds(array, clause->range.start);
    if (!is_too_long && exists(clause->range)) return true;
    report(SECTION_TOO_LONG, clause, NULL, is_too_long ? end_of(array) : end_of(clause->range) - 1);
    if (is_too_long) clause->range.size = end_of(array) - clause->range.start;
    return is_too_long;
}

/* After a finding, or for memory that is not the device's business, the construct goes on with the host's
 * copy. */
static void borrow(struct clause *clause) {
    clause->is_borrowed = exists(clause->range);
    if (clause->is_borrowed)
        change_cells(clause->range.start, clause->range.size, as_lent, &(enum copy){BORROWED});
}

static bool copy_clause(const struct directive *directive, const struct clause *clause, enum side to) {
    /* Other compilers pass the scalars that GCC copies unasked by value, so they are never in flight. In
     * OpenMP a scalar is copied only if something asks for it. */
    int queue = clause->is_implied_scalar ? SYNCHRONOUS : directive->queue;
    enum occasion occasion = clause->is_implied_scalar && !directive->is_openmp ? PASSES_SCALAR : ORDINARY;
    return transfer(clause->use, &(struct section){.first_row = clause->range}, to, queue, occasion);
}

/* GCC maps a member pointer for the sake of its target. That is no mapping of the structure, and gives way to
 * one. */
static bool has_only_pointers_mapped(struct range range) {
    const struct mapping *mapping = find_mapping(range);
    if (!mapping || encloses(mapping->range, range)) return false;
    for (; mapping; mapping = find_mapping(range)) {
        if (!mapping->is_lone_pointer || !encloses(range, mapping->range)) return false;
        range = (struct range){end_of(mapping->range), end_of(range) - end_of(mapping->range)};
        if (!range.size) break;
    }
    return true;
}

static void remove_lone_pointers(struct range range, bool stay_attached) {
    for (struct mapping *mapping; (mapping = find_mapping(range)); remove_mapping(mapping))
        if (!stay_attached) mark_removed(mapping->range, mapping->use);
}

static uint64_t *count_of(struct mapping *mapping, const struct directive *directive,
                          enum lifetime lifetime) {
    /* OpenMP has one count. Its part is kept as the dynamic one, which `delete` ends. */
    return lifetime == STRUCTURED && !directive->is_openmp ? &mapping->structured_count
                                                           : &mapping->dynamic_count;
}

/* A pointer or a descriptor within a structure comes and goes with what it points to, and has no count. */
static bool is_member_pointer(const struct clause *clause, const struct mapping *mapping) {
    bool is_member =
        mapping && encloses(mapping->range, clause->range) && mapping->range.size > clause->range.size;
    return is_member && clause->holds_pointer;
}

static void enter_clause(const struct directive *directive, struct clause *clause, enum lifetime lifetime,
                         uint64_t first_serial) {
    const struct name *name = name_clause(directive, clause);
    struct mapping *mapping = find_mapping(clause->range);
    if (is_member_pointer(clause, mapping)) return;
    clause->is_implied_scalar = directive->is_compute && !name && clause->range.size <= LARGEST_SCALAR;
    bool is_listed = name && name->sign != ONLY_USED;
    bool is_implicit = clause->is_implicit || (directive->is_compute && !directive->is_openmp && !is_listed);
    if (has_only_pointers_mapped(clause->range)) {
        if (clause->must_be_present || clause->is_optional) return borrow(clause);
        remove_lone_pointers(clause->range, is_implicit || directive->is_openmp);
        mapping = NULL;
    }
    if (mapping && !encloses(mapping->range, clause->range)) {
        if (is_implicit) {
            uintptr_t start = larger(clause->range.start, mapping->range.start);
            clause->range =
                (struct range){start, smaller(end_of(clause->range), end_of(mapping->range)) - start};
        } else {
            report_partly_present(clause, mapping);
            if (lifetime == STRUCTURED) borrow(clause);
            return;
        }
    }
    if (!mapping && (clause->is_optional || clause->must_be_present)) {
        if (clause->must_be_present) report(NOT_PRESENT, clause, NULL, clause->range.start), borrow(clause);
        return;
    }
    bool is_new = !mapping;
    if (is_new && !fit_to_array(directive, clause, name)) return;
    if (is_new) mapping = add_mapping(clause->range, clause->use);
    if (is_new)
        mapping->is_lone_pointer = clause->holds_pointer && !clause->copies[DEVICE] && !clause->copies[HOST];
    if (is_new) mapping->is_implied_scalar = clause->is_implied_scalar;
    if (is_new && !clause->copies[DEVICE]) mark_created(clause->range);
    if (!*mapping->name) mapping->name = clause->use->name;
    if (name) learn_shape(mapping, name);
    bool is_made_here = mapping->serial >= first_serial;
    bool is_first_copy = mapping->awaits_first_copy && lifetime == DYNAMIC;
    if (clause->copies[DEVICE] && (is_made_here || clause->is_always || is_first_copy))
        copy_clause(directive, clause, DEVICE);
    if (lifetime == DYNAMIC) mapping->awaits_first_copy = false;
    if (is_first_visit(mapping)) ++*count_of(mapping, directive, lifetime);
    clause->mapping_serial = mapping->serial;
}

static bool is_inside_another(const struct directive *directive, const struct clause *clause) {
    for (const struct clause *other = directive->clauses; other < directive->clauses + directive->count;
         other++)
        if (other->role == MAPS && other->range.size > clause->range.size &&
            encloses(other->range, clause->range))
            return true;
    return false;
}

static void give_address(const struct directive *directive, struct clause *clause) {
    struct mapping *mapping = mapping_at(clause->range.start);
    name_clause(directive, clause);
    if (mapping)
        mapping->has_escaped = true, note_all_read(mapping->range, DEVICE), clause->range = mapping->range;
    else if (clause->must_be_present && !directive->is_openmp)
        report(NOT_PRESENT, clause, NULL, clause->range.start);
}

/* For OpenACC, GCC passes a firstprivate value or a temporary as if it were in a `copyin`. */
static bool is_argument(const struct directive *directive, const struct clause *clause) {
    bool is_copied_in = clause->role == MAPS && clause->copies[DEVICE] && !clause->copies[HOST];
    if (!directive->is_compute || directive->is_openmp || !is_copied_in) return false;
    const struct name *name = name_for(clause->range);
    return name ? name->sign == FIRSTPRIVATE_COPY : clause->range.size <= LARGEST_SCALAR;
}

void enter_data(struct directive *directive, enum lifetime lifetime) {
    WITH_LOCK;
    begin_directive();
    struct clause *first = directive->clauses, *end = first + directive->count;
    uint64_t first_serial = next_serial();
    for (struct clause *clause = first; clause < end; clause++)
        if (is_argument(directive, clause)) clause->role = COPIES_VALUE;
    /* The larger of two clauses that overlap, such as a structure beside its member, makes the mapping. */
    for (struct clause *clause = first; clause < end; clause++)
        if (clause->role == MAPS && !is_inside_another(directive, clause))
            enter_clause(directive, clause, lifetime, first_serial);
    for (struct clause *clause = first; clause < end; clause++)
        if (clause->role == MAPS && !clause->use) enter_clause(directive, clause, lifetime, first_serial);
    for (struct clause *clause = first; clause < end; clause++) {
        const struct mapping *mapping = clause->holds_pointer ? find_mapping(clause->range) : NULL;
        bool is_descriptor =
            clause->holds_pointer && (is_member_pointer(clause, mapping) || !clause->copies[DEVICE]);
        if (clause->role == DESCRIBES || clause->role == POINTS || is_descriptor)
            mark_attached(clause->range);
        if (clause->role == GIVES_ADDRESS) give_address(directive, clause);
        if (clause->role == COPIES_VALUE) read_as(HOST, clause->range, directive->site->code);
    }
}

static struct mapping *mapping_to_leave(const struct directive *directive, struct clause *clause,
                                        enum lifetime lifetime) {
    if (clause->role != MAPS) return NULL;
    struct mapping *mapping = find_mapping(clause->range);
    if (lifetime == STRUCTURED) return mapping && mapping->serial == clause->mapping_serial ? mapping : NULL;
    name_clause(directive, clause);
    if (!mapping && clause->must_be_present) report(NOT_PRESENT, clause, NULL, clause->range.start);
    /* GCC lists a member's descriptor alone when OpenMP removes its array. */
    clause->holds_pointer |= !clause->copies[HOST] && clause->range.size <= LARGEST_DESCRIPTOR &&
                             states[cell_at(clause->range.start)].is_attached;
    if (!mapping || is_member_pointer(clause, mapping)) return NULL;
    if (!encloses(mapping->range, clause->range) && (clause->copies[HOST] || !directive->is_openmp)) {
        report_partly_present(clause, mapping);
        return NULL;
    }
    return mapping;
}

static bool is_unused(const struct mapping *mapping) {
    return !mapping->structured_count && !mapping->dynamic_count && !mapping->is_permanent &&
           !mapping->is_device_only;
}

void exit_data(struct directive *directive, enum lifetime lifetime) {
    WITH_LOCK;
    begin_directive();
    struct clause *first = directive->clauses, *end = first + directive->count;
    for (struct clause *clause = first; clause < end; clause++) {
        struct mapping *mapping = mapping_to_leave(directive, clause, lifetime);
        clause->mapping_serial = mapping ? mapping->serial : 0;
        if (!mapping) continue;
        uint64_t *count = count_of(mapping, directive, lifetime);
        if (is_first_visit(mapping) && *count) --*count;
        if (clause->is_final && lifetime == DYNAMIC) *count = 0;
    }
    /* One wait cures all the directive's arrays, so no removal is reported after another conflict. */
    bool comes_too_early = false;
    for (struct clause *clause = first; clause < end; clause++) {
        const struct mapping *mapping = mapping_to_leave(directive, clause, STRUCTURED);
        bool is_last_copy =
            mapping &&
            (is_unused(mapping) || (mapping->is_implied && lifetime == DYNAMIC && !mapping->dynamic_count));
        if (mapping && clause->copies[HOST] && (is_last_copy || clause->is_always))
            comes_too_early |= copy_clause(directive, clause, HOST);
    }
    for (struct clause *clause = first; clause < end; clause++) {
        struct mapping *mapping = mapping_to_leave(directive, clause, STRUCTURED);
        if (mapping && is_unused(mapping)) {
            if (!comes_too_early && !mapping->is_lone_pointer && !mapping->is_implied_scalar)
                comes_too_early = check_removal(mapping, clause->use, directive->queue);
            clause->use->range = mapping->range;
            mark_removed(mapping->range, clause->use);
            remove_mapping(mapping);
        }
        if (clause->is_borrowed)
            change_tracked_cells(clause->range.start, clause->range.size, as_returned, NULL);
    }
}

void update_data(struct directive *directive) {
    WITH_LOCK;
    begin_directive();
    update_named_data(directive);
    for (struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++) {
        if (clause->role != MAPS) continue;
        const struct mapping *mapping = find_mapping(clause->range);
        enum side destination = clause->copies[DEVICE] ? DEVICE : HOST;
        name_clause(directive, clause);
        if (mapping && encloses(mapping->range, clause->range)) {
            copy_clause(directive, clause, destination);
        } else if (mapping) {
            report_partly_present(clause, mapping);
        } else if (clause->must_be_present && states[cell_at(clause->range.start)].copy[DEVICE] != BORROWED) {
            report(NOT_PRESENT, clause, NULL, clause->range.start);
        }
    }
}

void do_routine(struct site *site, enum action action, struct clause clause, int queue) {
    struct directive directive = {site, queue, .count = 1, .clauses = &clause};
    if (!clause.range.start || !clause.range.size) return;
    if (action == ENTER) enter_data(&directive, DYNAMIC);
    else if (action == EXIT) exit_data(&directive, DYNAMIC);
    else update_data(&directive);
}
