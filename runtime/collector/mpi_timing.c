/* Times MPI's calls. Each call site is a timer in the thread's tree, so its time is no region's own.
 *
 * One call of the program's may come here several times, as it passes from Fortran to C, or through a PMPI tool. The
 * first of them is timed, and the one that reaches MPI's own library counts the bytes. */
#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "binding.h"
#include "mpi_data.h"
#include "teams.h"
#include "trace.h"

/* One function, as one instruction calls it. */
struct site {
    const void *caller;
    const char *symbol;
    struct site *next;
    mpi_function *real;
    /* Null until a call is timed here. */
    struct region *_Atomic region;
    bool reaches_mpi;
    struct mpi mpi;
};

enum { SITE_BUCKETS = 1024 };
static struct site *_Atomic sites[SITE_BUCKETS];

/* The call that the thread is in. */
static THREAD_LOCAL struct {
    /* Null once its bytes have been counted. */
    const struct timed_function *uncounted;
    struct record *node;
    /* Where its arguments are on the stack. */
    const struct call *call;
    enum wait wait_before;
} open_call;

static THREAD_LOCAL int64_t end_of_last_call;

/* Returns null if no MPI is loaded, or if memory is short. */
static __attribute__((noinline)) struct site *add_site(struct site *_Atomic *bucket, const char *symbol,
                                                       const void *caller) {
    AS_GUEST;
    void *real = definition_for(caller, symbol);
    struct site *site = real ? accinst_allocate_zeroed(NULL, sizeof *site) : NULL;
    if (!site) return NULL;
    site->caller = caller;
    site->symbol = symbol;
    *(void **)&site->real = real;
    site->reaches_mpi = recognise_mpi(real, &site->mpi);
    site->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &site->next, site)) {}
    return site;
}

static inline struct site *find_site(const char *symbol, const void *caller) {
    struct site *_Atomic *bucket = &sites[((uintptr_t)caller * 0x9e3779b97f4a7c15u >> 32) % SITE_BUCKETS];
    for (struct site *site = *bucket; site; site = site->next)
        if (LIKELY(site->caller == caller && site->symbol == symbol)) return site;
    return add_site(bucket, symbol, caller);
}

/* accview finds the line from the return address and the file that holds it. */
static __attribute__((noinline)) struct region *name_site(struct site *site, const char *function) {
    AS_GUEST;
    enum { PATH_SIZE = 1024 };
    char path[PATH_SIZE], name[PATH_SIZE + 100];
    uintptr_t address = address_in_file(site->caller, path, sizeof path);
    snprintf(name, sizeof name, "%s" CALL_SITE_MARK "%jx in %s", function, (uintmax_t)address, path);
    return site->region = find_region(name);
}

static inline void switch_clocks(enum wait wait, int64_t now) {
    add_to_clocks(now);
    context.wait = wait;
    add_to_clocks(-now);
}

static inline int count_and_pass_on(struct call *call, const struct site *site, const struct timed_function *function) {
    if (!site->reaches_mpi || open_call.uncounted != function) return pass_on(call);
    open_call.uncounted = NULL;
    call->mpi = &site->mpi;
    call->node = open_call.node;
    return function->count_bytes(call);
}

/* A call that an error handler has left, by a jump or an exception, ends when the next one begins. */
static __attribute__((noinline)) void end_abandoned_call(struct thread *thread) {
    if (context.wait == IN_MPI) switch_clocks(open_call.wait_before, ticks());
    if (thread->top != thread->base && thread->top->region->is_call_site) ps_tool_timer_stop(thread->top->region);
}

/* The frame of a call that was abandoned is above the stack's top, or has been written over by now. */
static inline __attribute__((no_sanitize("address"))) bool is_inside_call(const struct call *call) {
    const struct call *open = open_call.call;
    return context.wait == IN_MPI && (uintptr_t)call < (uintptr_t)open && open->itself == open;
}

/* Returns null when memory is short. */
static inline struct edge *edge_for(struct thread *thread, struct site *site, const struct timed_function *function) {
    struct region *region = LIKELY(site->region) ? site->region : name_site(site, function->name);
    if (!region || (thread->top == thread->last && !grow_stack(thread))) return NULL;
    if (throttle_below) time_top_frame(thread);
    return find_edge(thread, thread->top->node, region);
}

/* Part of a stand-in's own time lies outside its clock reads. In a loop that only polls, that is a third of the wait,
 * and would count as the program's work. So a call that follows another closely is given that part too. */
static inline int64_t start_of_call(const struct thread *thread, int64_t now) {
    const double OWN_S = 20e-9, CLOSE_S = 1e-6, rate = GET(header->ticks_per_second);
    int64_t gap = now - end_of_last_call, own = (int64_t)(OWN_S * rate);
    bool follows_closely = gap < (int64_t)(CLOSE_S * rate) && llabs(thread->top->started) <= end_of_last_call;
    return follows_closely ? now - (gap < own ? gap : own) : now;
}

int time_mpi(struct call *call, const struct entry *entry, const void *caller) {
    enum { FAILURE = 1 };
    const char *symbol = entry->symbol;
    const struct timed_function *function = entry->function;
    struct site *site = find_site(symbol, caller);
    /* A test by dlsym, or a weak reference that weak_references.c does not reach, finds our function. */
    if (!site) return (*(void **)&call->real = next_definition(symbol)) ? pass_on(call) : FAILURE;
    call->real = site->real;
    if (is_inside_call(call)) return count_and_pass_on(call, site, function);
    struct thread *thread = this_thread();
    if (thread && !LIKELY(context.wait != IN_MPI)) end_abandoned_call(thread);
    struct edge *edge = thread ? edge_for(thread, site, function) : NULL;
    if (!edge) return pass_on(call);

    struct region *region = edge->region;
    enum wait wait_before = context.wait;
    int64_t now = ticks(), start = start_of_call(thread, now);
    struct record *node = is_in_window(now) ? edge->node : &thread->overflow;
    ADD(node->calls, 1);
    push(thread, edge, start);
    trace_top(thread, EVENT_ENTER, now);
    switch_clocks(IN_MPI, start);
    open_call.uncounted = function->count_bytes ? function : NULL;
    open_call.node = node;
    open_call.call = call->itself = call;
    open_call.wait_before = wait_before;

    int result = count_and_pass_on(call, site, function);

    if (open_call.uncounted && !only_completes(function->count_bytes)) ADD(node->call_site.unmeasured_calls, 1);
    end_of_last_call = now = ticks();
    switch_clocks(wait_before, now);
    if (!LIKELY(thread->top->region == region)) return ps_tool_timer_stop(region), result;
    trace_top(thread, EVENT_LEAVE, now);
    pop(thread, now);
    return result;
}
