/* Puts the variables of `declare` directives on the device. GCC makes no call for them, so the driver lists
 * them in the file `declared`: a line for each, with a letter for its kind, its address, size, name and
 * binary. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "verify.h"

/* Of an allocatable in OpenMP, only the descriptor is declared. That is exempt, as is a symbol that may be
 * another variable of the same name. */
enum kind { STATIC = 'S', ALLOCATABLE = 'A', EXEMPT = 'E' };

struct variable {
    char kind;
    struct range range;
    char name[LONGEST_NAME + 1];
    size_t number;
    const char *binary;
    struct use *use;
    /* Of an allocatable: the memory that it had when we last looked. */
    uintptr_t data;
};

static struct variable *variables;
static size_t count, capacity;

static void read_list(void) {
    AS_GUEST;
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/declared", record_folder());
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0) return;
    char *text = fstat(file, &status) == 0 ? take_memory(status.st_size + 1) : NULL;
    if (text && read(file, text, status.st_size) != status.st_size) text = NULL;
    close(file);
    for (char *line; (line = strsep(&text, "\n"));) {
        struct variable variable = {.number = count};
        int binary_offset = 0;
        sscanf(line, "%c %zu %zu %95s %n", &variable.kind, &variable.range.start, &variable.range.size,
               variable.name, &binary_offset);
        if (!binary_offset) continue;
        variable.binary = line + binary_offset;
        if (count == capacity) variables = doubled(variables, &capacity, sizeof *variables);
        variables[count++] = variable;
    }
}

static struct state as_mirrored(struct state state, void *unused) {
    (void)state, (void)unused;
    return (struct state){.copy = {FRESH, FRESH}};
}

static void map_variable(struct variable *variable) {
    variable->use = use_at(declared_site(variable->number), variable->name, strlen(variable->name));
    struct range range = variable->range;
    if (variable->kind != STATIC) change_cells(range.start, range.size, as_lent, &(enum copy){UNCHECKED});
    if (variable->kind != STATIC || !range.size || find_mapping(range)) return;
    add_mapping(range, variable->use)->is_permanent = true;
    /* GCC and NVHPC give the device's copy of a created variable its initial value too. */
    change_cells(range.start, range.size, as_mirrored, NULL);
}

static int map_variables_of(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    static char path[PATH_MAX];
    if (!realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", path)) return false;
    for (struct variable *variable = variables; variable < variables + count; variable++) {
        if (variable->use || strcmp(variable->binary, path) != 0) continue;
        variable->range.start += object->dlpi_addr;
        map_variable(variable);
    }
    return false;
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return true;
}

void map_declared_variables(void) {
    static unsigned long long known_loads;
    unsigned long long loads = 0;
    AS_GUEST;
    dl_iterate_phdr(count_loads, &loads);
    if (!known_loads) read_list();
    if (count && loads != known_loads) dl_iterate_phdr(map_variables_of, NULL);
    known_loads = loads;
}

struct range declared_range(const char *name, size_t length) {
    struct range found = {0, 0};
    for (const struct variable *variable = variables; variable < variables + count; variable++) {
        bool has_name = strlen(variable->name) == length && strncasecmp(variable->name, name, length) == 0;
        if (variable->kind != STATIC || !variable->use || !has_name) continue;
        /* The update may be of either namesake, so both count as fresh. */
        if (found.size && found.start != variable->range.start) {
            change_cells(found.start, found.size, as_fresh, NULL);
            change_cells(variable->range.start, variable->range.size, as_fresh, NULL);
        }
        found = variable->range;
    }
    return found;
}

/* Returns the array's size. A scalar has a mere pointer. */
static size_t read_descriptor(const struct variable *variable, struct shape *shape) {
    const struct descriptor *descriptor = (const struct descriptor *)variable->range.start;
    *shape = (struct shape){variable->data, .is_fortran = true};
    if (variable->range.size < sizeof *descriptor) return size_of_block(variable->data);
    for (; shape->rank < (size_t)descriptor->rank && shape->rank < MOST_DIMENSIONS; shape->rank++) {
        shape->strides[shape->rank] = descriptor->dimensions[shape->rank].stride * descriptor->element_size;
        shape->lower_bounds[shape->rank] = descriptor->dimensions[shape->rank].lower;
    }
    return range_of_array(descriptor).size;
}

/* ALLOCATE gives such a variable memory on the device too. */
void follow_allocatables(void) {
    for (struct variable *variable = variables; variable < variables + count; variable++) {
        if (variable->kind != ALLOCATABLE || !variable->use) continue;
        variable->data = *(const uintptr_t *)variable->range.start;
        if (!variable->data || mapping_at(variable->data)) continue;
        struct range range = {variable->data, read_descriptor(variable, &variable->use->shape)};
        bool is_allocated_whole = range.size && size_of_block(range.start) >= range.size;
        if (!is_allocated_whole || find_mapping(range)) continue;
        struct mapping *mapping = add_mapping(range, variable->use);
        mapping->is_permanent = mapping->is_implied = mapping->awaits_first_copy = true;
        mark_created(range);
    }
}
