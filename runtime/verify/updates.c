/* The parts of an `update` that only the marks describe. GCC leaves out a whole variable that is in a
 * `declare`, and for a Fortran section with gaps it gives a larger range, which may even run past the array.
 */
#include "verify.h"

static bool is_given_by_compiler(const struct directive *directive, struct range range) {
    for (const struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++)
        if (clause->role == MAPS && overlap(clause->range, range)) return true;
    return false;
}

/* Joins the leading dimensions that have no gaps into one row. */
static struct section section_of(const struct name *name) {
    const struct shape *shape = &name->shape;
    struct section section = {.first_row = {shape->origin, shape->strides[0]}};
    for (size_t dimension = 0; dimension < shape->rank; dimension++) {
        const struct subscript *subscript = &name->subscripts[dimension];
        ptrdiff_t stride = shape->strides[dimension], step = stride * subscript->step;
        section.first_row.start += (subscript->first - shape->lower_bounds[dimension]) * stride;
        if (section.rank == 0 && (size_t)step == section.first_row.size) {
            section.first_row.size *= subscript->count;
        } else if (subscript->count != 1) {
            section.counts[section.rank] = subscript->count;
            section.steps[section.rank++] = step;
        }
    }
    return section;
}

size_t row_count(const struct section *section) {
    size_t count = 1;
    for (size_t dimension = 0; dimension < section->rank; dimension++) count *= section->counts[dimension];
    return count;
}

struct range row_of(const struct section *section, size_t number) {
    struct range row = section->first_row;
    for (size_t dimension = 0; dimension < section->rank; number /= section->counts[dimension++])
        row.start += number % section->counts[dimension] * section->steps[dimension];
    return row;
}

static bool encloses_section(struct range range, const struct section *section) {
    size_t rows = row_count(section);
    return rows && section->first_row.size && encloses(range, section->first_row) &&
           encloses(range, row_of(section, rows - 1));
}

void update_named_data(struct directive *directive) {
    struct clause *end = directive->clauses + directive->count;
    for (const struct name *name = self.names.all; name < self.names.all + self.names.count; name++) {
        if (!is_updated(name)) continue;
        bool is_section = name->has_subscripts && name->shape.rank;
        struct section whole = {.first_row = {name->start, name->shape.whole_size}};
        struct section section = is_section ? section_of(name) : whole;
        struct mapping *mapping = mapping_at(section.first_row.start);
        /* The compiler's own clause says enough of data that is not present. */
        if (!mapping || !encloses_section(mapping->range, &section)) continue;
        bool is_left_out = mapping->is_permanent && !is_given_by_compiler(directive, whole.first_row);
        if (!is_section && !is_left_out) continue;

        enum side destination = name->sign == SENT ? DEVICE : HOST;
        struct use *use = use_at(directive->site, name->text, name->length);
        use->shape = name->shape, use->range = mapping->range;
        learn_shape(mapping, name);
        transfer(use, &section, destination, directive->queue, ORDINARY);
        for (struct clause *clause = directive->clauses; clause < end; clause++)
            if (clause->range.start == section.first_row.start && clause->copies[destination])
                clause->role = IS_IGNORED;
    }
}
