/* The tool side of PerfStubs. */
#include <stdio.h>

#include "devices.h"
#include "events.h"
#include "teams.h"
#include "trace.h"

int64_t throttle_below;
_Atomic bool is_paused;

/* The file is made at the first region, so that the shells and launchers that load the collector leave none. */
EXPORT void ps_tool_initialize(void) {}

EXPORT void *ps_tool_timer_create(const char *name) {
    struct region *region = name ? find_region(name) : NULL;
    if (region) watch_devices(region);
    return region;
}

/* Once a call path has proved tiny, about one call in 64 is timed, at places that fall in with no loop's period. */
static bool is_throttled(const struct edge *edge) {
    enum { FIRST_CALLS = 10000 };
    int64_t calls = GET(edge->node->calls), inclusive = GET(edge->tally->inclusive);
    return calls > FIRST_CALLS && (uint64_t)calls * 0x9e3779b97f4a7c15u >> 58 != 0 && inclusive >= 0 &&
           inclusive < throttle_below * (calls - GET(edge->node->untimed_calls));
}

void time_top_frame(struct thread *thread) {
    if (LIKELY(thread->top->started || thread->top == thread->base)) return;
    struct frame frame = *thread->top--;
    ADD(frame.node->untimed_calls, -1);
    push(thread, &(struct edge){NULL, frame.region, frame.node, frame.tally}, ticks());
}

/* Null unless a region that starts now ends a gap between regions. */
static inline struct record *gap_before(struct thread *thread, struct region *region) {
    if (thread->top != thread->base || context.strand) return NULL;
    return record_for(thread, region, KIND_GAP, thread->gap.after);
}

/* Call it once the region has started. A root's time has then just stopped, and it runs only between regions. */
static inline void end_gap(struct thread *thread, struct record *gap, int64_t now) {
    int64_t mark = GET(thread->root->exclusive);
    ADD(gap->gap.count, is_in_window(now));
    ADD(gap->gap.time, mark - thread->gap.mark);
    PUT(gap->gap.last_end, now);
    thread->gap.after = GET(gap->name);
    thread->gap.mark = mark;
}

static __attribute__((noinline)) void start_slowly(struct region *region) {
    struct thread *thread = this_thread();
    if (!thread || (thread->top == thread->last && !grow_stack(thread))) return;
    time_top_frame(thread);
    charge_events(thread);
    if (region->tuning) begin_tuning(region->tuning);
    if (is_paused) {
        /* The frame awaits the stop, and leaves the time with the one below it. */
        push(thread, &(struct edge){NULL, region, thread->top->node, &thread->overflow}, ticks());
        return;
    }
    struct record *gap = gap_before(thread, region);
    struct edge *edge = find_edge(thread, thread->top->node, region);
    if (!edge) return;
    if (throttle_below && is_throttled(edge) && is_measuring()) {
        ADD(edge->node->calls, 1);
        ADD(edge->node->untimed_calls, 1);
        *++thread->top = (struct frame){region, edge->node, edge->tally, 0};
        return;
    }
    int64_t now = ticks();
    ADD(edge->node->calls, is_in_window(now));
    push(thread, edge, now);
    if (gap) end_gap(thread, gap, now);
    trace_top(thread, EVENT_ENTER, now);
}

/* The stubs never pass on a null handle. */
EXPORT void ps_tool_timer_start(void *region) {
    struct thread *thread = quick_thread;
    if (LIKELY(thread && thread->top != thread->last && !is_paused)) {
        struct record *gap = gap_before(thread, region), *parent = thread->top->node;
        struct edge *edge = edge_at(thread, edge_hash(parent, region));
        if (LIKELY(edge->region == region && edge->parent == parent)) {
            struct record *node = edge->node;
            ADD(node->calls, 1);
            int64_t now = cycles();
            push(thread, edge, now);
            if (gap) end_gap(thread, gap, now);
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
    if (frame == thread->base) return;
    charge_events(thread);
    if (!thread->top->started && --thread->top < frame) return;
    for (int64_t now = ticks(); thread->top >= frame;) {
        struct record *tally = thread->top->tally;
        if (thread->top->region->tuning) end_tuning(thread->top->region->tuning);
        trace_top(thread, EVENT_LEAVE, now);
        int64_t duration = pop(thread, now);
        if (is_in_window(now) && is_in_window(now - duration)) note_duration(tally, duration);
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

EXPORT void ps_tool_stop_string(const char *name) { stop_slowly(name ? find_region(name) : NULL); }

EXPORT void ps_tool_stop_current(void) {
    if (current_thread) stop_slowly(current_thread->top->region);
}

EXPORT void ps_tool_pause_measurement(void) {
    if (this_thread()) set_flag(FLAG_WAS_PAUSED);
    is_paused = true;
}

EXPORT void ps_tool_resume_measurement(void) { is_paused = false; }

static struct region *phase(const char *prefix, int index) {
    char name[1024];
    snprintf(name, sizeof name, "%.1000s [%d]", prefix ? prefix : "phase", index);
    return find_region(name);
}

EXPORT void ps_tool_dynamic_phase_start(const char *prefix, int index) {
    struct region *region = phase(prefix, index);
    if (region) start_slowly(region);
}

EXPORT void ps_tool_dynamic_phase_stop(const char *prefix, int index) { stop_slowly(phase(prefix, index)); }

/* TaskStubs calls a plain timer a command. */
EXPORT void tasktimer_command_start_impl(const char *name) {
    struct region *region = this_thread() ? region_named(current_thread, name ? name : "command") : NULL;
    if (region && !region->is_command) region->is_command = true;
    if (region) start_slowly(region);
}

EXPORT void tasktimer_command_stop_impl(void) {
    if (current_thread && current_thread->top != current_thread->base && current_thread->top->region->is_command)
        stop_slowly(current_thread->top->region);
}

/* Elsewhere the file is always up to date. */
EXPORT void ps_tool_dump_data(void) {
    if (*snapshot_path) publish();
}
