/* The profile of one process: a header, then records of 64 bytes. src/process reads it, while it is written
 * too, and docs/formats.md describes it.
 *
 * A time that is running is stored minus the tick at which it started, which makes it negative. A reader adds the
 * present tick to a negative time. So each change is one store, and the file is whole at every instant. */
#ifndef ACCINST_FORMAT_H
#define ACCINST_FORMAT_H

#include <stdatomic.h>
#include <stdint.h>

/* "ACCVIEW" and a NUL, as a little-endian number. */
#define PROFILE_MAGIC 0x0057454956434341u
enum { PROFILE_VERSION = 4 };
/* A time at or below this is running. Two cores' counters can differ enough to make a short one just negative. */
enum { RUNNING = -1000000 };
enum clock { CLOCK_NANOSECONDS, CLOCK_CYCLES };

/* One thread at a time changes a figure, and any may read it. So a change is a load and a store, which cost no more
 * than on a plain variable. C's own operators on an atomic would lock the bus. */
typedef _Atomic int64_t figure;
#define GET(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define PUT(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)
#define ADD(field, amount) PUT(field, GET(field) + (amount))

enum flag {
    /* The file is a snapshot of a mapping that is elsewhere. */
    FLAG_SNAPSHOT = 1,
    /* Some order between tasks was not seen, so the span may be longer. */
    FLAG_SPAN_IS_SHORT = 2,
    /* A task's place in the graph is unknown. */
    FLAG_SPAN_IS_UNKNOWN = 4,
    /* The OpenMP runtime has no device for `target` constructs. */
    FLAG_NO_TARGET_DEVICE = 8,
    /* The program paused the measurement. */
    FLAG_WAS_PAUSED = 16,
    /* A task was stopped by another thread than the one that ran it. */
    FLAG_FOREIGN_STOP = 32,
    /* Some event was counted for only a part of the time. */
    FLAG_EVENTS_WERE_SCALED = 64,
    /* Some thread could not count the events. */
    FLAG_EVENTS_FAILED = 128,
    /* Some of what a GPU did was not told, or was told too late to be placed. */
    FLAG_DEVICE_RECORDS_LOST = 256,
};

struct header {
    /* Written last. */
    _Atomic uint64_t magic;
    uint64_t version;
    uint64_t pid;
    uint64_t clock;
    _Atomic double ticks_per_second;
    /* The tick at which the process loaded the collector, or at which a forked one first measured something. */
    int64_t started;
    /* The tick at which the process called exit(), or 0. */
    _Atomic int64_t finished;
    /* The last tick at which accview saw the process alive, or at which it published a snapshot. */
    _Atomic int64_t seen;
    /* How many records, the header's four included, are handed out. */
    _Atomic uint64_t records;
    /* The errno that made the collector lose data, or 0. */
    _Atomic uint64_t loss;
    /* The rank that an MPI launcher gave it, plus one, or 0. */
    uint64_t rank;
    /* The tick at which measuring ends. */
    int64_t until;
    _Atomic uint64_t flags;
    /* The length of the longest chain of tasks that have ended. */
    figure span;
    /* How many ticks it takes to read the clock. */
    double clock_cost;
    /* `started`, in nanoseconds since 1970. */
    int64_t started_on_calendar;
    char host[128];
};

enum kind {
    KIND_UNUSED,
    /* `link` is the length of the text, which fills the records after it. `amount` is the digest of the source that the
     * timer was compiled from, or 0 if that is not known, or SEVERAL_TEXTS. */
    KIND_NAME,
    /* `link` is the parent. A root has no name. If it has a link, that is the parallel region on another thread
     * whose team this thread is in. */
    KIND_NODE,
    KIND_TALLY,
    /* `link` is the thread's number in the team, plus the team's size times 2^16. */
    KIND_MEMBER,
    /* `link` is the name of a task that this one was created by, or that it depends on. */
    KIND_CREATOR,
    KIND_PREDECESSOR,
    /* A task's part of the span. Its name changes when another chain becomes the longest. */
    KIND_STEP,
    KIND_DEVICE,
    /* `link` is the direction. */
    KIND_TRANSFERS,
    /* `link` is where the values come from. */
    KIND_COUNTER,
    /* `amount` is the name record of its value. */
    KIND_METADATA,
    /* The events that a thread's trace had no room for. `link` is the errno. */
    KIND_DROPPED,
    /* A phase is the time from one barrier of a team to the next. These are the phases of one parallel region. */
    KIND_PHASES,
    /* One thread's part in the phases that end in this region, which is inside a parallel one. */
    KIND_ARRIVALS,
    /* How the kernel has treated a thread of a team. */
    KIND_SCHEDULING,
    /* One thread in all teams, timed or not. `link` is the team's size, times those of the teams around it. */
    KIND_TEAMWORK,
    /* The time outside all teams and regions that comes before this region. `link` is the name of the region that it
     * comes after, or 0. */
    KIND_GAP,
    /* `amount` is the time that a data region spent on its data, as it began and as it ended. */
    KIND_DATA_EDGES,
    /* What was counted while the node that `link` gives was the thread's innermost. The name is that of the thread's
     * team, or outside all teams the node's own. These are the first events, the other events, and the allocations. */
    KIND_EVENTS,
    KIND_MORE_EVENTS,
    KIND_ALLOCATIONS,
    /* Its name has a line for each of a few callers, which reads as the name of a call of MPI does. */
    KIND_ALLOCATION_SITE,
    KIND_USAGE,
    /* What a loop has done, by its source. `link` has the flags of `enum accinst_work_flag`. */
    KIND_WORK,
    /* `amount` is the most that the process had allocated, as this thread has seen it. */
    KIND_HEAP_PEAK,
};

enum { EVENTS_IN_RECORD = 6, MOST_EVENTS = 2 * EVENTS_IN_RECORD };

/* The timer of a call of MPI is named by the function, this mark, the return address in hexadecimal, " in " and the
 * path of the program or library that the address is in. */
#define CALL_SITE_MARK " called from 0x"

enum { SEVERAL_TEXTS = 1 };

enum source { FROM_COUNTER, FROM_PARAMETER, FROM_ARGUMENT, FROM_MARK };

enum direction { TO_DEVICE, FROM_DEVICE };

/* `kind` is written last, so that a reader never sees a record that is still being filled. A record's index is
 * its id. */
struct record {
    _Atomic uint32_t kind;
    _Atomic uint32_t thread;
    /* The name record of the region. */
    _Atomic uint32_t name;
    _Atomic uint32_t link;
    union {
        /* One call path on one thread. Throttling leaves `untimed_calls` of its calls out of its time. */
        struct {
            figure calls, exclusive, last_event, barrier_wait, lock_wait, untimed_calls;
        };
        /* The node of a call of MPI has these in place of waits. The bytes of `unmeasured_calls` are not known. */
        struct {
            figure as_in_any_node[3], bytes, unmeasured_calls;
        } call_site;
        /* A root has the kernel's id of the first thread that used its tree. */
        struct {
            figure as_in_any_node[3], thread_id;
        } root;
        /* One region on one thread, over all its call paths. */
        struct {
            figure inclusive, shortest, longest, opened, tasks_created, task_work;
        };
        /* One place in a parallel region's team. Only thread 0 has the team's `elapsed` time, and its
         * `slowest`: the sum over phases of the greatest busy time. `idle_inside` is in this thread's arrivals too. */
        struct {
            figure busy, lock_wait, elapsed, slowest, idle_inside, in_mpi;
        } member;
        /* Only the thread that opens a team outside all others has its `elapsed` time. */
        struct {
            figure busy, in_mpi, elapsed;
        } teamwork;
        figure events[EVENTS_IN_RECORD];
        struct {
            figure count, bytes;
        } allocations;
        struct {
            figure peak_resident_bytes, minor_faults, major_faults, system_microseconds;
        } usage;
        /* `time` leaves out the calls of MPI. */
        struct {
            figure count, time, last_end;
        } gap;
        /* The greatest busy time in the last phase, this one and the next. All of the team raise it. */
        struct {
            figure slowest[3];
        } phases;
        /* The greatest busy time of each phase, and how far this thread's fell short, both over the team's size. */
        struct {
            figure slowest, idle;
        } arrivals;
        /* The nanoseconds that it was ready to run and had no core, and how many cores all teams' threads may use. */
        struct {
            figure queued, cores;
        } scheduling;
        /* How many tasks have that creator or predecessor, the ticks of a step, or what its kind says. */
        figure amount;
        /* Unless `is_watched`, the runtime does not tell of transfers. */
        struct {
            figure launches, timed_launches, kernel_time, on_host, deferred, is_watched;
        } device;
        /* `repeated_bytes` were moved from or to the same place by this region before. */
        struct {
            figure count, timed, time, bytes, repeated_bytes;
        } transfers;
        struct {
            figure count;
            _Atomic double sum, least, most, sum_of_squares;
        } counter;
        /* `weighted_data` is the sum over the calls of the size of their data times the bytes that they move. */
        struct {
            figure calls;
            _Atomic double bytes, operations, weighted_data;
        } work;
        struct {
            figure count, since;
        } dropped;
    };
};

_Static_assert(sizeof(struct record) == 64 && sizeof(struct header) == 4 * 64, "the reader assumes these sizes");

/* A trace is a file of chunks beside the profile. A chunk belongs to one thread, and is a whole number of units. It
 * holds 64-bit words, up to the first that is 0. An event's first word is written after the others, and has, from its
 * lowest bit: the event (4 bits), how many words follow (4), a name record (24), and the ticks since the last (32). */
enum { TRACE_UNIT = 64 << 10, MOST_EVENT_WORDS = 15 };

enum event {
    /* A chunk starts with this. In place of a name it has its units, and in place of ticks its thread. */
    EVENT_CHUNK = 1,
    /* The tick that the next events count from. */
    EVENT_TIME,
    EVENT_ENTER,
    EVENT_LEAVE,
    /* These two are also ended by EVENT_LEAVE. The first has the task's id, and the second is a worker's part of a
     * parallel region. */
    EVENT_RUN_TASK,
    EVENT_SHARE,
    /* The ids of a parent and of its child. */
    EVENT_PARENT,
    /* A task's id, the argument's type, and its value or its text. */
    EVENT_ARGUMENT,
    /* A double. */
    EVENT_SAMPLE,
    EVENT_MARK,
    /* The end of a transfer, with the tick of its start. */
    EVENT_TRANSFER,
};

#endif
