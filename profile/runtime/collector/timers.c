/* The tool side of PerfStubs. */
#include "collector.h"

/* The file is made at the first region, so that the shells and launchers that load the collector leave none. */
EXPORT void ps_tool_initialize(void) {}

EXPORT void *ps_tool_timer_create(const char *name) { return name ? find_region(name) : NULL; }

static __attribute__((noinline)) void start_slowly(struct region *region) {
    struct thread *thread = current_thread ? current_thread : adopt_thread();
    if (!thread || (thread->top == thread->last && !grow_stack(thread))) return;
    struct edge *edge = find_edge(thread, thread->top->node, region);
    if (!edge) return;
    edge->node->calls++;
    push(thread, edge, ticks());
}

/* The stubs never pass on a null handle. */
EXPORT void ps_tool_timer_start(void *region) {
    struct thread *thread = quick_thread;
    if (LIKELY(thread && thread->top != thread->last)) {
        struct record *parent = thread->top->node;
        struct edge *edge = edge_at(thread, edge_hash(parent, region));
        if (LIKELY(edge->region == region && edge->parent == parent)) {
            edge->node->calls++;
            push(thread, edge, cycles());
            return;
        }
    }
    start_slowly(region);
}

/* A timer that is not running on this thread is ignored, and those inside one that stops end with it. */
static __attribute__((noinline)) void stop_slowly(const struct region *region) {
    struct thread *thread = current_thread;
    if (!thread) return;
    struct frame *frame = thread->top;
    while (frame != thread->base && frame->region != region) frame--;
    for (int64_t now = ticks(); frame != thread->base && thread->top >= frame;) {
        struct record *tally = thread->top->tally;
        note_duration(tally, pop(thread, now));
    }
}

EXPORT void ps_tool_timer_stop(void *region) {
    struct thread *thread = quick_thread;
    if (LIKELY(thread && thread->top->region == region)) {
        struct record *tally = thread->top->tally;
        note_duration(tally, pop(thread, cycles()));
    } else {
        stop_slowly(region);
    }
}

EXPORT void ps_tool_start_string(const char *name) {
    struct region *region = ps_tool_timer_create(name);
    if (region) start_slowly(region);
}

EXPORT void ps_tool_stop_string(const char *name) { stop_slowly(ps_tool_timer_create(name)); }

EXPORT void ps_tool_stop_current(void) {
    if (current_thread) stop_slowly(current_thread->top->region);
}
