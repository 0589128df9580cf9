/* Judges a kernel's access to memory that is not mapped, and its use of pointers that were never attached. */
#define _GNU_SOURCE
#include <link.h>
#include <string.h>

#include "verify.h"

enum { MOST_WORKERS = 1024 };
/* An access this close to a section is taken for one that runs past it. Arrays on the heap are further apart.
 */
enum { NEAR_SECTION = 8 };
/* Larger variables are not searched for the pointer that led the kernel astray. */
enum { LARGEST_SEARCHED = 4096 };

static uintptr_t worker_stacks[MOST_WORKERS];
static size_t workers_noted;

void note_worker_stack(uintptr_t top) {
    STORE(worker_stacks[__atomic_fetch_add(&workers_noted, 1, __ATOMIC_RELAXED) % MOST_WORKERS], top);
}

static bool is_on_a_workers_stack(uintptr_t address) {
    for (size_t index = 0; index < smaller(LOAD(workers_noted), MOST_WORKERS); index++)
        if (LOAD(worker_stacks[index]) - address < SHARED_PART_OF_STACK) return true;
    return false;
}

struct origin {
    uintptr_t address;
    enum { ELSEWHERE, CONSTANT, PER_THREAD, STATIC } kind;
};

static int find_origin(struct dl_phdr_info *object, size_t size, void *pointer) {
    (void)size;
    struct origin *origin = pointer;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        bool is_per_thread = segment->p_type == PT_TLS;
        uintptr_t start =
            is_per_thread ? (uintptr_t)object->dlpi_tls_data : object->dlpi_addr + segment->p_vaddr;
        if (!holds((struct range){start, segment->p_memsz}, origin->address)) continue;
        if (is_per_thread) origin->kind = PER_THREAD;
        if (segment->p_type == PT_GNU_RELRO) origin->kind = CONSTANT;
        if (segment->p_type == PT_LOAD && !origin->kind)
            origin->kind = segment->p_flags & PF_W ? STATIC : CONSTANT;
    }
    return origin->kind != ELSEWHERE;
}

/* The variable of the kernel's that holds a pointer to the address's block. */
static const struct use *holder_of_pointer_to(uintptr_t address) {
    const struct directive *directive = self.launch->directive;
    for (const struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++) {
        if (!clause->mapping_serial || clause->range.size > LARGEST_SEARCHED ||
            clause->range.start % sizeof(void *))
            continue;
        const uintptr_t *values = (const uintptr_t *)clause->range.start;
        for (size_t index = 0; index < clause->range.size / sizeof *values; index++)
            if (holds((struct range){values[index], larger(size_of_block(values[index]), 1)}, address))
                return clause->use;
    }
    return NULL;
}

/* The directive that maps `a[n]`, where `a[:n]` was meant. */
static const struct site *site_of_element_after(struct range array, const struct name *name) {
    const struct mapping *mapping = mapping_at(end_of(array));
    bool is_of_array = mapping && strncmp(mapping->name, name->text, name->length) == 0 &&
                       mapping->name[name->length] == '[';
    return is_of_array ? mapping->use->site : NULL;
}

static void explain(struct finding *finding, bool is_static) {
    struct site *site = self.launch->directive->site;
    const struct name *name = name_around(finding->address);
    struct range near = {finding->address - NEAR_SECTION, 2 * NEAR_SECTION + 1};
    if (name)
        near = (struct range){name->shape.origin,
                              larger(name->shape.whole_size, size_of_block(name->shape.origin))};
    const struct mapping *section = find_mapping(near);
    const struct use *holder = name ? NULL : holder_of_pointer_to(finding->address);
    /* Static variables lie side by side. */
    if (section && (name || !is_static || !section->is_permanent)) {
        finding->fault = PAST_SECTION, finding->variable = section->use, finding->shape = &section->shape;
    } else if (name) {
        finding->variable = use_at(site, name->text, name->length), finding->shape = &name->shape;
        finding->other_site = site_of_element_after(near, name);
    } else if (is_static && !holder) {
        finding->fault = UNDECLARED;
    } else {
        finding->culprit = holder;
    }
}

void check_stray(uintptr_t address, size_t size, bool is_write, const void *code) {
    if (lend_if_given(address)) return;
    if (count_again(UNMAPPED, code, 0) || count_again(PAST_SECTION, code, 0) ||
        count_again(UNDECLARED, code, 0))
        return;
    struct origin origin = {address, ELSEWHERE};
    dl_iterate_phdr(find_origin, &origin);
    WITH_LOCK;
    if (origin.kind == CONSTANT) change_cells(address, size, as_lent, &(enum copy){UNCHECKED});
    if (origin.kind == CONSTANT || origin.kind == PER_THREAD || is_on_a_workers_stack(address)) return;
    struct finding finding = {UNMAPPED, DEVICE, is_write, .code = code, .address = address};
    finding.launch = self.launch->directive->site;
    explain(&finding, origin.kind == STATIC);
    record(&finding, 0);
}

/* The latest pointer that the watched kernel loaded, which holds the host's address of mapped data. */
static struct {
    struct range target;
    uintptr_t place;
} unattached;

void forget_pointers(void) { unattached.target.size = 0; }

/* The kernel may reach the same data by another way, which has the right address. */
static bool is_given_to_kernel(struct range target) {
    const struct directive *directive = self.launch->directive;
    for (const struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++)
        if (holds(target, clause->range.start)) return true;
    return false;
}

static bool may_be_address(uintptr_t value) {
    return value >> ADDRESS_BITS == 0 && is_on_device(&states[cell_at(value)]);
}

void check_pointers(uintptr_t address, size_t size, bool is_write, const void *code) {
    if (holds(unattached.target, address)) {
        WITH_LOCK;
        const struct mapping *holder = mapping_at(unattached.place);
        struct finding finding = {UNATTACHED, DEVICE, is_write, .code = code, .address = address};
        locate(&finding);
        finding.culprit = holder ? holder->use : NULL;
        record(&finding, 0);
        forget_pointers();
    }
    if (is_write || size != sizeof(uintptr_t) || address % size) return;
    const struct state *state = &states[cell_at(address)];
    uintptr_t value = *(const uintptr_t *)address;
    if (!may_be_address(value) || state->copy[DEVICE] != FRESH) return;
    WITH_LOCK;
    struct mapping *target = mapping_at(value);
    const struct mapping *holder = mapping_at(address);
    /* Compilers translate a pointer variable, and only members need attaching. */
    if (!holder || holder->range.size <= sizeof(void *)) return;
    if (!target || target->has_escaped || holds(target->range, address)) return;
    if (state->is_attached && overlap(target->range, unattached.target)) forget_pointers();
    if (state->is_attached || target->is_permanent || is_given_to_kernel(target->range)) return;
    unattached.target = target->range, unattached.place = address;
}
