/* Writes each thread's events, in the format that format.h describes. */
#ifndef ACCINST_TRACE_H
#define ACCINST_TRACE_H

#include "collector.h"

#pragma GCC visibility push(hidden)

extern bool is_tracing;
void choose_tracing(void);
void forget_trace(void);

/* Call it only while tracing. `region` may be null, and `count` is at most MOST_EVENT_WORDS. */
void trace(struct thread *thread, enum event event, const struct region *region, int64_t now, const uint64_t *words,
           size_t count);

/* A frame that is not timed is not traced. */
static inline void trace_top(struct thread *thread, enum event event, int64_t now) {
    if (is_tracing && thread->top->tally != &thread->overflow) trace(thread, event, thread->top->region, now, NULL, 0);
}

#pragma GCC visibility pop

#endif
