/* Runs a compute construct on the host, with the thread's accesses counted as the device's. */
#include "verify.h"

static bool is_for_kernel_only(const struct clause *clause) {
    return clause->role == DESCRIBES || clause->role == POINTS || clause->role == COPIES_VALUE;
}

/* A kernel that was not rebuilt may have read and written anything that it was given. */
static void trust_unseen_kernel(const struct directive *directive) {
    note_unseen_launch();
    for (const struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++) {
        const struct mapping *mapping = mapping_at(clause->range.start);
        if (mapping) change_cells(mapping->range.start, mapping->range.size, as_fresh, NULL);
    }
}

static struct state as_set_on_device(struct state state, void *unused) {
    return state.copy[DEVICE] >= STALE ? as_fresh(state, unused) : state;
}

/* GCC gives no hook to the store of a structure that a call returns. */
static void trust_results_of_calls(void) {
    WITH_LOCK;
    for (const struct name *name = self.names.all; name < self.names.all + self.names.count; name++) {
        const struct mapping *mapping = name->is_set_by_call ? mapping_at(name->start) : NULL;
        if (mapping) change_cells(mapping->range.start, mapping->range.size, as_set_on_device, NULL);
    }
}

/* The kernel's stack lies below this function's frame. */
__attribute__((noinline)) static void run_on_device(struct launch *running, kernel *run, void *context) {
    self.launch = running;
    self.stack_top = (uintptr_t)__builtin_frame_address(0);
    self.is_watching = running->is_watched;
    choose_paths();
    run(context);
    settle_last_write();
    if (running->is_watched) end_watching(running->directive);
    self.launch = NULL;
    self.stack_top = 0;
    self.is_watching = false;
    choose_paths();
}

void launch(struct directive *directive, kernel *run, void *context) {
    directive->is_compute = true;
    enter_data(directive, STRUCTURED);
    trust_results_of_calls();
    struct launch running = {directive, &self.names, .is_watched = begin_watching(directive)};
    run_on_device(&running, run, context);
    WITH_LOCK;
    finish_writes();
    directive->site->counts->launches++;
    directive->site->counts->watched_launches += running.is_watched && running.was_seen;
    /* Rebuilt code reads at least the block of its arguments, if it has any. */
    if (!running.was_seen && directive->count) trust_unseen_kernel(directive);
    for (const struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++)
        if (is_for_kernel_only(clause))
            change_tracked_cells(clause->range.start, clause->range.size, as_returned, NULL);
    exit_data(directive, STRUCTURED);
    self.names.count = 0;
}

bool is_passed_by_value(uintptr_t address) {
    const struct directive *directive = self.launch->directive;
    for (const struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++)
        if (clause->role == COPIES_VALUE && holds(clause->range, address)) return true;
    return false;
}

bool lend_if_given(uintptr_t address) {
    const struct directive *directive = self.launch->directive;
    for (const struct clause *clause = directive->clauses; clause < directive->clauses + directive->count;
         clause++) {
        if (!is_for_kernel_only(clause) || !holds(clause->range, address)) continue;
        WITH_LOCK;
        change_cells(clause->range.start, clause->range.size, as_lent, &(enum copy){BORROWED});
        return true;
    }
    return false;
}
