/* Keeps the data regions that are open on a thread, since the call that ends one does not repeat its clauses.
 */
#include <string.h>

#include "verify.h"

struct region {
    struct region *outer;
    struct directive directive;
    bool gives_addresses;
    struct clause clauses[];
};

static size_t size_of_region(size_t count) { return sizeof(struct region) + count * sizeof(struct clause); }

void begin_region(const struct directive *directive) {
    struct region *region = take_memory(size_of_region(directive->count));
    region->outer = self.regions;
    region->directive = *directive;
    region->directive.clauses = region->clauses;
    for (size_t index = 0; index < directive->count; index++) {
        region->clauses[index] = directive->clauses[index];
        region->gives_addresses |= region->clauses[index].role == GIVES_ADDRESS;
    }
    enter_data(&region->directive, STRUCTURED);
    self.regions = region;
    self.host_data_depth += region->gives_addresses;
    choose_paths();
}

void end_region(void) {
    struct region *region = self.regions;
    if (!region) return;
    self.regions = region->outer;
    self.host_data_depth -= region->gives_addresses;
    choose_paths();
    exit_data(&region->directive, STRUCTURED);
    release(NULL, region, size_of_region(region->directive.count));
}

bool is_in_host_data(uintptr_t address) {
    for (const struct region *region = self.regions; region; region = region->outer)
        for (const struct clause *clause = region->clauses;
             clause < region->clauses + region->directive.count; clause++)
            if (clause->role == GIVES_ADDRESS && holds(clause->range, address)) return true;
    return false;
}

bool take_description(const struct directive *directive) {
    if (!self.names.awaits_description) return false;
    struct range data = {0, 0};
    for (const struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++)
        if (clause->role == MAPS && !clause->holds_pointer && !data.size) data = clause->range;
    describe_last_name(data);
    return true;
}
