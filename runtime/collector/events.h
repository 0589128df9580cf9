/* Counts the events of `--events`, on each thread, from one change of region to the next. */
#ifndef ACCINST_EVENTS_H
#define ACCINST_EVENTS_H

#include "collector.h"

#pragma GCC visibility push(hidden)

extern bool counts_events;
void choose_events(void);

/* The thread's record of that kind for its call path and its team, or null outside all regions. */
struct record *record_of_path(struct thread *thread, enum kind kind);

void charge_events_slowly(struct thread *thread, bool is_wanted);

/* Call it before a thread's region or team changes. What was counted since the last call goes to the present ones. */
static inline void charge_events(struct thread *thread) {
    if (!LIKELY(!counts_events)) charge_events_slowly(thread, true);
}

/* The same, but it goes to none. */
static inline void skip_events(struct thread *thread) {
    if (!LIKELY(!counts_events)) charge_events_slowly(thread, false);
}

/* Call it as a thread ends, and in a forked child, where the counters are still those of the parent. */
void close_events(void);

/* papi.c. The first returns a set of events that is counting on this thread, or NO_SET. */
enum { NO_SET = -1 };
int start_papi(const char *const *names, int count);
bool read_papi(int set, long long *values);
void stop_papi(int set);

#pragma GCC visibility pop

#endif
